#pragma once

#include <map>
#include <string>
#include <vector>

#include "weft/scheduler/scheduler.h"

namespace weft::simulation {

/// Slots that are alike.
struct Pool {
  std::vector<std::string> labels;
  int slots = 0;
  std::optional<int> gpus;  ///< Shared among its slots. If absent, each has all that a job asks for.
};

struct RecordedJob {
  std::string name;
  std::vector<std::string> labels;
  expr::Value matrix;
  std::optional<Duration> duration;  ///< Absent if it did not run to its own end.
  bool failed = false;
  expr::Value outputs;
};

/// All that it takes to play a run again.
struct Recording {
  scheduler::RunSpec spec;
  std::string path;
  std::map<std::string, RecordedJob> jobs;             ///< By identity.
  std::map<std::string, scheduler::Instance> callees;  ///< By the identity of a calling leg.
  std::vector<Pool> pools;

  bool IsNamedBy(const workflow::PolicyRule& rule) const;  ///< Any of its jobs.
};

/// Its pools are the runners that took part, each with the slots that `runners` gives it, or else those that it used.
Recording RecordRun(const scheduler::SavedRun& saved, const std::vector<model::Runner>& runners = {});

/// For a workflow that has not run here. Its legs' times are by name, and each set of labels is a pool with a slot for
/// each of its legs. Throws if a leg has no time.
Recording RecordFile(const workflow::WorkflowPtr& workflow, const std::string& file_name,
                     const std::map<std::string, Duration>& times);

}  // namespace weft::simulation
