#pragma once

#include <array>
#include <map>
#include <unordered_set>

#include "weft/scheduler/effects.h"

namespace weft::engine {

struct Histogram {
  static constexpr std::array kSeconds = {1, 5, 15, 60, 300, 900, 1800, 3600, 7200, 21600};

  void Add(Duration duration);

  std::array<int64_t, kSeconds.size()> within{};  ///< How many took no longer than each of those.
  int64_t count = 0;
  Duration sum{};
};

/// What has ended since this process began. Jobs count if they also started since.
struct Tallies {
  std::map<model::Conclusion, int64_t> runs;
  std::map<model::Conclusion, int64_t> jobs;
  Histogram queued;
  Histogram ran;
};

class Tallier {
 public:
  void Count(const scheduler::Effects& effects);
  const Tallies& tallies() const { return tallies_; }

 private:
  Tallies tallies_;
  std::unordered_set<model::JobId> started_;  // a finished job's record may come again
};

}  // namespace weft::engine
