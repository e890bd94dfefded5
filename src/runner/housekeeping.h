#pragma once

#include "weft/base/files.h"
#include "weft/base/workers.h"
#include "weft/runner/settings.h"

namespace weft::runner {

// Keeps a runner's work folder within its settings. Trees are taken away by one rename each, which a slot that wants
// one either wins or loses, and are then removed on a thread of their own.
class Housekeeping {
 public:
  Housekeeping(Path work, const Settings& settings);

  // Does nothing if it was last done within the hour, by this process or another.
  void SweepIfDue();

  // Drops every tree that no job is using.
  void MakeRoom();

  void Discard(const Path& tree);

 private:
  void Post(std::function<void()> task);
  void Sweep(int64_t most_bytes);
  void MoveToTrash(const Path& tree) const;

  const Path work_;
  const Settings& settings_;
  Workers worker_{1};
};

}  // namespace weft::runner
