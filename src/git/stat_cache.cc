#include "git/stat_cache.h"

#include <tuple>

namespace weft::git {
namespace {

git_index_time IndexTime(const timespec& time) {
  return {static_cast<int32_t>(time.tv_sec), static_cast<uint32_t>(time.tv_nsec)};
}

git_index_entry IndexEntry(const Node& node, const FileStatus& status) {
  return {.ctime = IndexTime(status.st_ctim),
          .mtime = IndexTime(status.st_mtim),
          .dev = static_cast<uint32_t>(status.st_dev),
          .ino = static_cast<uint32_t>(status.st_ino),
          .mode = node.mode,
          .uid = status.st_uid,
          .gid = status.st_gid,
          .file_size = static_cast<uint32_t>(status.st_size),
          .id = node.id,
          .flags_extended = static_cast<uint16_t>(node.present ? 0 : GIT_INDEX_ENTRY_SKIP_WORKTREE),
          .path = node.path.c_str()};
}

auto Fingerprint(const git_index_entry& entry) {
  return std::tuple(entry.ctime.seconds, entry.ctime.nanoseconds, entry.mtime.seconds, entry.mtime.nanoseconds,
                    entry.ino, entry.mode, entry.file_size);
}

}  // namespace

StatCache::StatCache(Path git_folder) : git_folder_(std::move(git_folder)) {
  const Path copy = git_folder_ / kFileName;
  written_ = StatusOf(copy).value_or(FileStatus{});
  if (!S_ISREG(written_.st_mode) || git_index_open(Out(before_), copy.c_str()) < 0) {
    Check(git_index_new(Out(before_)), "make an index");
  }
  Check(git_index_open(Out(after_), (git_folder_ / "index").c_str()), "make an index");
}

const git_index_entry* StatCache::Before(const std::string& path) const {
  return git_index_get_bypath(before_.get(), path.c_str(), 0);
}

bool StatCache::HadFilesIn(const std::string& folder) const {
  return git_index_find_prefix(nullptr, before_.get(), (folder + "/").c_str()) == 0;
}

bool StatCache::Vouches(const Node& node, const FileStatus& status) const {
  const git_index_entry* old = Before(node.path);
  return status.st_mode != 0 && old != nullptr && git_oid_equal(&old->id, &node.id) != 0 &&
         Fingerprint(*old) == Fingerprint(IndexEntry(node, status)) && ChangedBefore(status, written_);
}

void StatCache::Record(const Node& node, const FileStatus& status) {
  const git_index_entry entry = IndexEntry(node, status);
  Check(git_index_add(after_.get(), &entry), "check out the commit");
}

void StatCache::Save() {
  Check(git_index_write(after_.get()), "write the index");
  RemoveTree(git_folder_ / kFileName);
  WriteFile(git_folder_ / kFileName, ReadFile(git_folder_ / "index"));
}

}  // namespace weft::git
