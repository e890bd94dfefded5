#pragma once

#include <sys/stat.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "weft/base/files.h"

// Files that others share, or that a job may have replaced with anything.
namespace weft::git {

using FileStatus = struct stat;

/// lstat(2); nothing if it fails.
std::optional<FileStatus> StatusOf(const Path& path);

/// Whether it is a folder, and not a link to one, that this process can list and change.
bool IsUsableFolder(const Path& path);

/// The bytes of a plain file. Empty for anything else, such as a link or a pipe.
std::string ReadIfPlain(const Path& path);

/// Replaces the file atomically, unless it holds these bytes already.
void UpdateFile(const Path& path, std::string_view bytes);

std::vector<std::string> NamesIn(const Path& folder);
void RemoveAllBut(const Path& folder, const std::set<std::string>& kept);

/// Timestamps are coarse, so a record of a file's status proves nothing unless the file's last change came before
/// the tick in which the record was written.
bool ChangedBefore(const FileStatus& file, const FileStatus& record);

}  // namespace weft::git
