#include "git/snapshot.h"

#include <git2/sys/odb_backend.h>
#include <git2/sys/repository.h>

#include "git/disk.h"
#include "git/refs.h"

namespace weft::git {
namespace {

constexpr std::string_view kSnapshotAction = "record the checkout's uncommitted changes";

void SendWritesToMirror(git_repository* checkout, git_repository* mirror) {
  const OdbHandle objects = ObjectsOf(mirror);
  for (size_t i = 0; i < git_odb_num_backends(objects.get()); ++i) {
    git_odb_backend* backend = nullptr;
    Check(git_odb_get_backend(&backend, objects.get(), i), kSnapshotAction);
    backend->freshen = nullptr;  // or writing an object that the checkout has would touch the checkout's file
  }
  git_repository_set_odb(checkout, objects.get());
}

bool IsSparseCheckout(git_repository* checkout) {
  return StatusOf(Path(git_repository_path(checkout)) / "info/sparse-checkout").has_value();
}

/// The user's index, for its stat cache. It is changed in memory and never written.
IndexHandle LoadUsersIndex(git_repository* checkout, const git_commit* head) {
  IndexHandle index;
  if (git_repository_index(Out(index), checkout) == 0) return index;
  // libgit2 reads neither split nor sparse indexes. HEAD can stand in, unless files are absent on purpose.
  if (IsSparseCheckout(checkout)) {
    throw Error(Error::kInvalid, "cannot read the index of {}; run `git sparse-checkout reapply --no-sparse-index`",
                git_repository_workdir(checkout));
  }
  Check(git_index_new(Out(index)), kSnapshotAction);
  git_repository_set_index(checkout, index.get());
  if (head != nullptr) {
    Check(git_index_read_tree(index.get(), LoadTree(checkout, git_commit_tree_id(head)).get()), kSnapshotAction);
  }
  return index;
}

bool SkipsWorkTree(const git_index_entry* entry) {
  return entry != nullptr && (entry->flags_extended & GIT_INDEX_ENTRY_SKIP_WORKTREE) != 0;
}

/// Edits count even where git was told not to look for them.
void RevealHiddenEdits(git_index* index, const Path& root) {
  for (size_t i = 0; i < git_index_entrycount(index); ++i) {
    git_index_entry entry = *git_index_get_byindex(index, i);
    const bool hidden =
        SkipsWorkTree(&entry) ? StatusOf(root / entry.path).has_value() : (entry.flags & GIT_INDEX_ENTRY_VALID) != 0;
    if (!hidden) continue;
    entry.flags &= ~GIT_INDEX_ENTRY_VALID;
    entry.flags_extended = 0;
    Check(git_index_add(index, &entry), kSnapshotAction);
  }
}

void StageFiles(git_repository* checkout, git_index* index, const Path& root) {
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_INCLUDE_UNTRACKED | GIT_DIFF_RECURSE_UNTRACKED_DIRS | GIT_DIFF_INCLUDE_TYPECHANGE;
  options.ignore_submodules = GIT_SUBMODULE_IGNORE_ALL;
  Handle<git_diff, git_diff_free> diff;
  Check(git_diff_index_to_workdir(Out(diff), checkout, index, &options), kSnapshotAction);
  for (size_t i = 0; i < git_diff_num_deltas(diff.get()); ++i) {
    const git_diff_delta* delta = git_diff_get_delta(diff.get(), i);
    const char* path = delta->new_file.path;
    if (SkipsWorkTree(git_index_get_bypath(index, path, 0))) continue;
    // A folder here is a repository that is no submodule: a job could not get its commits, so it is left out.
    const auto status = StatusOf(root / path);
    const bool present = delta->status != GIT_DELTA_DELETED && status && !S_ISDIR(status->st_mode);
    Check(present ? git_index_add_bypath(index, path) : git_index_remove_bypath(index, path),
          fmt::format("record {}", (root / path).string()));
  }
}

void StageSubmodules(git_index* index, const SubmoduleCommit& submodule_commit) {
  for (size_t i = 0; i < git_index_entrycount(index); ++i) {
    git_index_entry entry = *git_index_get_byindex(index, i);
    if (entry.mode != GIT_FILEMODE_COMMIT) continue;
    const std::string sha = submodule_commit(entry.path);
    if (sha.empty() || sha == FormatId(&entry.id)) continue;
    entry.id = ParseId(sha);
    Check(git_index_add(index, &entry), kSnapshotAction);
  }
}

/// Nothing in the commit depends on the clock or the user, so the same files give the same id.
std::string CommitOnTop(git_repository* mirror, const git_oid& tree, const git_commit* head) {
  const std::string signature = fmt::format("Weft <weft@localhost> {} +0000", head ? git_commit_time(head) : 0);
  const std::string text =
      fmt::format("tree {0}\n{1}author {2}\ncommitter {2}\n\nUncommitted changes\n", FormatId(&tree),
                  head ? "parent " + FormatId(git_commit_id(head)) + "\n" : "", signature);
  git_oid id;
  Check(git_odb_write(&id, ObjectsOf(mirror).get(), text.data(), text.size(), GIT_OBJECT_COMMIT), kSnapshotAction);
  return FormatId(&id);
}

}  // namespace

Revision TakeSnapshot(git_repository* checkout, git_repository* mirror, const SubmoduleCommit& submodule_commit) {
  SendWritesToMirror(checkout, mirror);
  const Path root = git_repository_workdir(checkout);
  Revision revision{.sha = RefId(checkout, "HEAD"), .ref = SymbolicTarget(checkout, "HEAD")};
  const CommitHandle head = revision.sha.empty() ? nullptr : LoadCommit(mirror, revision.sha);
  const IndexHandle index = LoadUsersIndex(checkout, head.get());
  RevealHiddenEdits(index.get(), root);
  StageFiles(checkout, index.get(), root);
  StageSubmodules(index.get(), submodule_commit);
  git_oid tree;
  Check(git_index_write_tree_to(&tree, index.get(), checkout), kSnapshotAction);
  if (!head || git_oid_equal(&tree, git_commit_tree_id(head.get())) == 0) {
    revision.sha = CommitOnTop(mirror, tree, head.get());
  }
  return revision;
}

}  // namespace weft::git
