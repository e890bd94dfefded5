#pragma once

#include <string>
#include <vector>

#include "weft/scheduler/events.h"

/// What the scheduler asks for.
namespace weft::scheduler {

/// A job of some workflow, with the contexts that it sees.
struct Frame {
  workflow::WorkflowPtr workflow;  ///< Keeps `job` alive.
  model::Origin origin;
  const workflow::Job* job = nullptr;
  expr::Context context;
};

struct RunRecord {
  model::Run run;
  std::string state;
};

/// A job's `if` holds: answer with Expanded.
struct Expand {
  model::RunId run = 0;
  model::JobId job = 0;
  Frame frame;
  std::vector<model::Origin> callers;  ///< The workflows that led here, outermost first, this job's own last.
  Clearance clearance;
};

struct Assign {
  std::string runner;
  model::RunId run = 0;
  model::JobId job = 0;
  int attempt = 1;
  std::string environment;
  std::vector<std::string> labels;
  bool ad_hoc = false;
  Clearance clearance;
  std::vector<Frame> frames;  ///< The legs that called its workflow, outermost first, and then the leg itself.
};

struct Stop {
  std::string runner;
  model::JobId job = 0;
  bool force = false;  ///< Kill it, without running its clean-up steps.
};

/// The records have to be stored together, and before any Assign or Stop is sent.
struct Effects {
  std::vector<RunRecord> runs;
  std::vector<model::JobRecord> jobs;
  std::vector<Expand> expansions;
  std::vector<Assign> assignments;
  std::vector<Stop> stops;
};

}  // namespace weft::scheduler
