#pragma once

#include <string>

#include "git/disk.h"
#include "git/layout.h"
#include "git/library.h"

namespace weft::git {

/// The index of the last checkout, and that of the one under way.
///
/// The old one is read from a copy that git never opens, so nothing that a job did to .git/index, such as marking a
/// file assume-unchanged, can hide an edit.
class StatCache {
 public:
  static constexpr const char* kFileName = "weft-index";

  /// REQUIRES: `git_folder` has no index.
  explicit StatCache(Path git_folder);

  /// The last checkout's entry for a path, or null.
  const git_index_entry* Before(const std::string& path) const;
  bool HadFilesIn(const std::string& folder) const;

  /// Whether the file is the one that the last checkout wrote for this very node, and untouched since.
  bool Vouches(const Node& node, const FileStatus& status) const;

  /// Adds a node that is no folder to the new index.
  void Record(const Node& node, const FileStatus& status = {});
  void Save();

 private:
  const Path git_folder_;
  FileStatus written_{};
  IndexHandle before_;
  IndexHandle after_;
};

}  // namespace weft::git
