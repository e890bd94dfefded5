#pragma once

#include <functional>
#include <string>
#include <vector>

#include "weft/base/files.h"

namespace weft::runner {

struct ArchiveEntry {
  std::string name;
  Path source;  ///< A file, a folder (without its content) or a link, which is not followed.
};

/// Called between blocks. It may throw to give the work up.
using Checkpoint = std::function<void()>;

/// For artifacts. Files that will not shrink are stored as they are; `level` is 0 to 9.
void WriteZip(const Path& file, const std::vector<ArchiveEntry>& entries, int level, const Checkpoint& checkpoint);

/// For caches: tar and zstd, with links and times.
void WriteTarball(const Path& file, const std::vector<ArchiveEntry>& entries, const Checkpoint& checkpoint);

/// Unpacks files and folders, and returns how many files. No entry may leave `folder`, by its name or through a link.
size_t ExtractZip(const Path& file, const Path& folder, const Checkpoint& checkpoint = {});

/// The entry "N/REST" goes to roots[N] / REST, under the same rule.
size_t ExtractTarball(const Path& file, const std::vector<Path>& roots, const Checkpoint& checkpoint);

}  // namespace weft::runner
