#include "runner/warm_trees.h"

#include <algorithm>
#include <vector>

#include "weft/base/crypto.h"

namespace weft::runner {

Path WarmTrees::PlaceOf(const std::string& identity) const { return folder_ / Hex(Sha256(identity)).substr(0, 16); }

bool WarmTrees::IsLent(const std::string& identity, const Path& target) const {
  return lent_.contains(target) && lent_.at(target) == PlaceOf(identity);
}

void WarmTrees::Adopt(const std::string& identity, const Path& target) {
  const Path kept = PlaceOf(identity);
  std::error_code none_kept;
  std::filesystem::rename(kept, target, none_kept);
  lent_[target] = kept;
}

void WarmTrees::KeepAll() {
  namespace fs = std::filesystem;
  constexpr size_t kMostTrees = 8;
  if (lent_.empty()) return;
  MakeFolders(folder_);
  for (const auto& [target, kept] : std::exchange(lent_, {})) {
    // The job may have removed it, or put a link to something else in its place.
    std::error_code gone;
    if (fs::canonical(target, gone) != target || !fs::is_directory(target / ".git", gone)) continue;
    fs::rename(target, kept, gone);
    fs::last_write_time(kept, fs::file_time_type::clock::now(), gone);
  }
  std::vector<fs::directory_entry> trees(fs::directory_iterator(folder_), {});
  std::ranges::sort(trees, std::greater(), [](const fs::directory_entry& tree) { return tree.last_write_time(); });
  for (size_t i = kMostTrees; i < trees.size(); ++i) RemoveTree(trees[i]);
}

}  // namespace weft::runner
