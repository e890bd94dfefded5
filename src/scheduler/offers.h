#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/state.h"
#include "weft/scheduler/scheduler.h"

// Whether a runner suits a leg: at all, and just now.
namespace weft::scheduler {

// What a leg asks of a runner. Names are in lower case, and labels sorted.
struct Demand {
  std::string repo;
  std::vector<std::string> labels;
  std::optional<int> gpus;  // absent: a slot's share of whatever there are
  double cpus = 0;
  int64_t memory_bytes = 0;
  bool fallen_back = false;  // it has waited long enough for its pool's fallback
  std::string failed_on;
  int too_long_for = 0;  // so many elastic pools' time limits, or it would hold up the legs behind it

  bool operator<(const Demand& other) const;
};
Demand DemandOf(const Node& node, std::vector<std::string> labels);

// All of a runner that decides which legs it could ever take.
struct Offer {
  std::string repo;  // empty for any
  std::vector<std::string> labels;
  size_t gpus = 0;
  double cpus = 0;
  int64_t memory_bytes = 0;
  std::vector<std::string> fallback_labels;  // those of the pools that fall back on its own
  bool preemptible = false;
  size_t preference = 0;  // the lower the better

  bool operator<(const Offer& other) const;
};
Offer OfferOf(const RunnerJoined& runner, const std::vector<NamedPool>& pools);

bool HasLabel(const Offer& offer, const std::string& label);
bool HasLabels(const Offer& offer, const Demand& demand);  // and works for that repository
bool Fits(const Offer& offer, const Demand& demand);

// How long a leg with these labels waits before it falls back, if it ever does.
std::optional<Duration> FallbackDelay(const std::vector<std::string>& labels, const std::vector<NamedPool>& pools);

// What a job takes of its runner, beside a slot.
struct Hold {
  std::vector<std::string> gpus;
  bool exclusive = false;  // no other job may share those
  double cpus = 0;
  int64_t memory_bytes = 0;
  Time expected_end;
};
using Holds = std::map<JobId, Hold>;

// What the leg would take, if that is free now. REQUIRES: it fits, and a slot is free.
std::optional<Hold> TryHold(const RunnerJoined& runner, const Holds& holds, const Demand& demand);

// "2 GPUs and 16 GB of memory"; empty if it asks for a slot alone.
std::string DescribeResources(const Demand& demand);

}  // namespace weft::scheduler
