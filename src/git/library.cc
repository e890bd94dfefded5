#include "git/library.h"

#include <array>
#include <mutex>

#include <git2/sys/repository.h>

#include "git/socket.h"
#include "weft/base/text.h"

namespace weft::git {

void StartLibrary() {
  static std::once_flag once;
  std::call_once(once, [] {
    Check(git_libgit2_init(), "start libgit2");
    // Git distrusts others' repositories because their config can run programs. libgit2 runs none.
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    // Objects are hashed as their pack is indexed; hashing them on every read too would slow each checkout.
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
    std::array harmless_to_readers{"partialclone", "preciousobjects", "worktreeconfig"};
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, harmless_to_readers.data(), harmless_to_readers.size());
    RegisterSockets();
  });
}

std::string LastError() {
  const git_error* error = git_error_last();
  return std::string(Trim(error != nullptr ? error->message : "libgit2 gave no reason"));
}

void Check(int status, std::string_view action) {
  if (status < 0) throw Error(Error::kSystem, "cannot {}: {}", action, LastError());
}

bool IsWholeId(std::string_view text) {
  return text.size() == 40 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool IsRefName(const std::string& name) {
  StartLibrary();
  int valid = 0;
  return name.starts_with("refs/") && name.find('\0') == std::string::npos &&
         git_reference_name_is_valid(&valid, name.c_str()) == 0 && valid != 0;
}

git_oid ParseId(std::string_view text) {
  if (!IsWholeId(text)) throw Error(Error::kInvalid, "'{:.80}' is not a commit id of 40 hexadecimal digits", text);
  git_oid id;
  git_oid_fromstrn(&id, text.data(), text.size());
  return id;
}

std::string FormatId(const git_oid* id) { return git_oid_tostr_s(id); }

Repository OpenOwn(const Path& git_folder) {
  StartLibrary();
  const std::string action = "open the repository " + git_folder.string();
  Repository repository;
  ConfigHandle config;
  Check(git_repository_open_bare(Out(repository), git_folder.c_str()), action);
  Check(git_config_open_ondisk(Out(config), (git_folder / "config").c_str()), action);
  git_repository_set_config(repository.get(), config.get());
  return repository;
}

Repository OpenForeign(const Path& folder, bool search) {
  StartLibrary();
  Repository repository;
  const int flags = search ? GIT_REPOSITORY_OPEN_CROSS_FS : GIT_REPOSITORY_OPEN_NO_SEARCH;
  const int status = git_repository_open_ext(Out(repository), folder.c_str(), flags, nullptr);
  if (status != GIT_ENOTFOUND) Check(status, "open the repository " + folder.string());
  return repository;
}

OdbHandle ObjectsOf(git_repository* repository) {
  OdbHandle objects;
  Check(git_repository_odb(Out(objects), repository), "open a repository's objects");
  return objects;
}

bool HasObject(git_repository* repository, const std::string& id) {
  const git_oid parsed = ParseId(id);
  return git_odb_exists(ObjectsOf(repository).get(), &parsed) == 1;
}

CommitHandle LoadCommit(git_repository* repository, const std::string& sha) {
  const git_oid id = ParseId(sha);
  CommitHandle commit;
  const int status = git_commit_lookup(Out(commit), repository, &id);
  if (status == GIT_ENOTFOUND) throw Error(Error::kNotFound, "the repository has no commit {}", sha);
  Check(status, "read a commit");
  return commit;
}

TreeHandle LoadTree(git_repository* repository, const git_oid* id) {
  TreeHandle tree;
  Check(git_tree_lookup(Out(tree), repository, id), "read a folder of the commit");
  return tree;
}

BlobHandle LoadBlob(git_repository* repository, const git_oid* id) {
  BlobHandle blob;
  Check(git_blob_lookup(Out(blob), repository, id), "read a file of the commit");
  return blob;
}

std::string_view BytesOf(const git_blob* blob) {
  return {static_cast<const char*>(git_blob_rawcontent(blob)), static_cast<size_t>(git_blob_rawsize(blob))};
}

std::string PeelToCommit(git_repository* repository, const std::string& id) {
  const git_oid parsed = ParseId(id);
  ObjectHandle object;
  ObjectHandle commit;
  if (git_object_lookup(Out(object), repository, &parsed, GIT_OBJECT_ANY) < 0) return "";
  if (git_object_peel(Out(commit), object.get(), GIT_OBJECT_COMMIT) < 0) return "";
  return FormatId(git_object_id(commit.get()));
}

}  // namespace weft::git
