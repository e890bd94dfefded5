#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weft/insight/timing.h"
#include "weft/simulation/recording.h"

/// The real scheduler on recorded times.
namespace weft::simulation {

struct WhatIf {
  std::map<std::string, int> slots;  ///< By label: all pools that have it become one of this size.
  std::map<std::string, int> gpus;
  std::optional<std::vector<workflow::PolicyRule>> policy;  ///< In place of the run's own.
  bool needs_leg = false;                                   ///< Wherever two matrices pair up.

  bool empty() const { return slots.empty() && gpus.empty() && !policy && !needs_leg; }
};

struct PoolUse {
  std::vector<std::string> labels;
  int slots = 0;
  int jobs = 0;
  Duration busy_ms{};
  Duration waiting_ms{};  ///< Of its jobs together, from when their needs were met.
  Duration longest_wait_ms{};
  std::optional<Duration> first_result_ms;
  double use = 0;  ///< The part of its slots' time during the run, from 0 to 1.
};
BOOST_DESCRIBE_STRUCT(PoolUse, (), (labels, slots, jobs, busy_ms, waiting_ms, longest_wait_ms, first_result_ms, use))

struct Outcome {
  Duration wall_ms{};
  Duration waiting_ms{};
  std::vector<PoolUse> pools;
};
BOOST_DESCRIBE_STRUCT(Outcome, (), (wall_ms, waiting_ms, pools))

struct Report {
  std::optional<Duration> recorded_wall_ms;
  Outcome baseline;
  std::optional<Outcome> what_if;
  bool guessed_slots = false;
};
BOOST_DESCRIBE_STRUCT(Report, (), (recorded_wall_ms, baseline, what_if, guessed_slots))

/// The run has its pools to itself, and the scheduler knows the times beforehand. Throws for a label that no pool has.
Outcome Simulate(const Recording& recording, const WhatIf& what_if);
Report Compare(const Recording& recording, const WhatIf& what_if);

/// The `needs-leg` entries that the run lacks and could have: on the axes that both jobs vary alike.
std::vector<workflow::PolicyRule> FindPairings(const Recording& recording);

/// Nothing unless those would save a twentieth of the time.
std::optional<insight::Advice> Advise(const Recording& recording);

std::string ReportText(const Report& report, const Display& display);

}  // namespace weft::simulation
