#pragma once

#include <set>

#include "weft/base/chore.h"
#include "weft/engine/engine.h"

namespace weft::engine {

// Applies the retention settings, at the start and then now and again, on a thread of its own.
class Janitor {
 public:
  explicit Janitor(Engine& engine);

 private:
  void Work(const std::stop_token& stop);
  void SweepLogs(const std::stop_token& stop);
  void SweepArtifacts(const std::stop_token& stop);
  void SweepStrayFiles();

  Engine& engine_;
  std::set<std::string> files_at_start_;
  Chore chore_;
};

}  // namespace weft::engine
