#include "runner/housekeeping.h"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

using FileClock = std::filesystem::file_time_type::clock;

// The folders that many levels below, by no link.
std::vector<Path> FoldersBelow(const Path& folder, int depth) {
  std::error_code gone;
  if (!std::filesystem::is_directory(std::filesystem::symlink_status(folder, gone))) return {};
  if (depth == 0) return {folder};
  std::vector<Path> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder, gone)) {
    std::ranges::move(FoldersBelow(entry, depth - 1), std::back_inserter(found));
  }
  return found;
}

// For ever, if it is gone.
std::chrono::duration<double> IdleTime(const Path& path) {
  std::error_code gone;
  const auto touched = std::filesystem::last_write_time(path, gone);
  return gone ? std::chrono::duration<double>::max() : FileClock::now() - touched;
}

}  // namespace

Housekeeping::Housekeeping(Path work, const Settings& settings) : work_(std::move(work)), settings_(settings) {
  MakeFolders(work_ / "weft-trash");  // now, since a full disk would have no room for it
}

void Housekeeping::Post(std::function<void()> task) {
  worker_.Post([this, task = std::move(task)] {
    const auto attempt = [](const auto& work) {
      try {
        work();
      } catch (const std::exception& error) {
        spdlog::warn("cannot clear the work folder up: {}", error.what());
      }
    };
    attempt(task);
    attempt([&] {
      for (const Path& tree : FoldersBelow(work_ / "weft-trash", 1)) attempt([&] { RemoveTree(tree); });
    });
  });
}

void Housekeeping::MoveToTrash(const Path& tree) const {
  std::error_code taken;
  // Moving a folder changes its `..`, which its job may have made read-only.
  if (std::filesystem::is_directory(std::filesystem::symlink_status(tree, taken)))
    std::filesystem::permissions(tree, std::filesystem::perms::owner_all, std::filesystem::perm_options::add, taken);
  std::filesystem::rename(tree, work_ / "weft-trash" / Hex(RandomBytes(8)), taken);
}

void Housekeeping::Discard(const Path& tree) {
  MoveToTrash(tree);
  Post([] {});
}

void Housekeeping::SweepIfDue() {
  const Path stamp = work_ / "weft-swept";
  if (IdleTime(stamp) < std::chrono::hours(1)) return;
  std::error_code no_room;
  std::filesystem::create_directory(stamp, no_room);
  std::filesystem::last_write_time(stamp, FileClock::now(), no_room);
  Post([this] { Sweep(static_cast<int64_t>(settings_.work_trees_gb * (1 << 30))); });
}

void Housekeeping::MakeRoom() {
  Post([this] { Sweep(0); });
}

void Housekeeping::Sweep(int64_t most_bytes) {
  const std::chrono::duration<double, std::chrono::days::period> longest_idle(settings_.work_tree_days);
  std::vector<std::pair<std::chrono::duration<double>, Path>> warm;
  for (const Path& slot : FoldersBelow(work_, 1)) {
    if (!ParseInteger(slot.filename().native())) continue;
    for (const Path& tree : FoldersBelow(slot / "warm", 1)) warm.emplace_back(IdleTime(tree), tree);
    // An action's tree is used where it lies, so only its age shows that no job needs it.
    for (const Path& tree : FoldersBelow(slot / "actions", 3)) {
      if (IdleTime(tree) > std::max<std::chrono::duration<double>>(longest_idle, std::chrono::days(5)))
        MoveToTrash(tree);
    }
    for (const Path& left : FoldersBelow(slot, 1)) {
      if (left.filename().native().starts_with("job-left-")) MoveToTrash(left);
    }
  }
  std::ranges::sort(warm);
  int64_t bytes = 0;
  for (const auto& [idle, tree] : warm) {
    if (idle <= longest_idle && bytes <= most_bytes) bytes += TreeBytes(tree);
    if (idle > longest_idle || bytes > most_bytes) MoveToTrash(tree);
  }
}

}  // namespace weft::runner
