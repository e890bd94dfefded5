#include "git/contents.h"

#include <algorithm>
#include <set>

#include "git/config_text.h"
#include "git/history.h"
#include "weft/base/text.h"

namespace weft::git {
namespace {

constexpr int kMostLinkHops = 8;
constexpr size_t kLinkLimit = 4096;
constexpr size_t kGitmodulesLimit = 1 << 20;

TreeHandle RootOf(git_repository* repository, const std::string& sha) {
  return LoadTree(repository, git_commit_tree_id(LoadCommit(repository, sha).get()));
}

EntryHandle EntryAt(const git_tree* root, const Path& path) {
  EntryHandle entry;
  const int status = git_tree_entry_bypath(Out(entry), root, path.lexically_normal().c_str());
  if (status != GIT_ENOTFOUND) Check(status, "look for " + path.string());
  return entry;
}

std::string ReadBlob(git_repository* repository, const git_oid* id, const std::string& path, size_t limit) {
  size_t size = 0;
  git_object_t type = GIT_OBJECT_ANY;
  Check(git_odb_read_header(&size, &type, ObjectsOf(repository).get(), id), "read " + path);
  if (size > limit) throw Error(Error::kTooLarge, "{} is larger than the limit of {}", path, FormatBytes(limit));
  return std::string(BytesOf(LoadBlob(repository, id).get()));
}

}  // namespace

std::optional<std::string> ReadCommitFile(git_repository* repository, const std::string& sha, const std::string& path,
                                          size_t limit) {
  const TreeHandle root = RootOf(repository, sha);
  Path place = path;
  for (int hop = 0; hop < kMostLinkHops; ++hop) {
    const EntryHandle entry = EntryAt(root.get(), place);
    if (!entry || git_tree_entry_type(entry.get()) != GIT_OBJECT_BLOB) break;
    const git_oid* id = git_tree_entry_id(entry.get());
    if (git_tree_entry_filemode(entry.get()) != GIT_FILEMODE_LINK) return ReadBlob(repository, id, path, limit);
    place = place.parent_path() / ReadBlob(repository, id, path, kLinkLimit);
  }
  return std::nullopt;
}

Commit DescribeCommit(git_repository* repository, const std::string& sha) {
  const CommitHandle commit = LoadCommit(repository, sha);
  const git_signature* author = git_commit_author(commit.get());
  return {.message = std::string(Trim(git_commit_message(commit.get()))),
          .author_name = author->name,
          .author_email = author->email,
          .time = Time(std::chrono::seconds(git_commit_time(commit.get()))),
          .parents = ParentsOf(commit.get())};
}

std::vector<Submodule> ListSubmodules(git_repository* repository, const std::string& sha) {
  const TreeHandle root = RootOf(repository, sha);
  std::vector<Submodule> submodules;
  std::set<std::string> paths;
  const std::string text = ReadCommitFile(repository, sha, ".gitmodules", kGitmodulesLimit).value_or("");
  for (auto& [name, settings] : ParseSubsections(text, "submodule")) {
    Submodule submodule{.name = name, .path = settings["path"], .url = settings["url"]};
    if (submodule.path.ends_with('/')) submodule.path.pop_back();
    if (!IsSafePath(name) || !IsSafePath(submodule.path) || submodule.url.empty()) continue;
    const EntryHandle entry = EntryAt(root.get(), submodule.path);
    if (!entry || git_tree_entry_filemode(entry.get()) != GIT_FILEMODE_COMMIT) continue;
    submodule.sha = FormatId(git_tree_entry_id(entry.get()));
    if (paths.insert(submodule.path).second) submodules.push_back(std::move(submodule));
  }
  return submodules;
}

bool IsSafeName(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && !EqualsIgnoreCase(name, ".git") &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

bool IsSafePath(const std::string& path) {
  return !path.empty() && std::ranges::all_of(Path(path), [](const Path& part) { return IsSafeName(part.native()); });
}

}  // namespace weft::git
