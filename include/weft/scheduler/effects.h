#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "weft/scheduler/events.h"

/// What the scheduler asks for. What is costly to write out is left for the receiver to ask for, on any thread.
namespace weft::scheduler {

/// A job of some workflow, with the contexts that it sees.
struct Frame {
  workflow::WorkflowPtr workflow;  ///< Keeps `job` alive.
  model::Origin origin;
  const workflow::Job* job = nullptr;
  expr::Context context;
};

/// One leg of such a job.
struct LegFrame {
  std::shared_ptr<const Frame> frame;
  std::shared_ptr<const matrix::Leg> plan;

  expr::Context Context() const;  ///< With `matrix` and `strategy`.
};

struct RunRecord {
  model::Run run;
  std::string state;
};

struct JobChange {
  /// If false, the record has just what model::CopyProgress copies, its state and its runner's token.
  bool whole = false;
  model::JobRecord record;
  std::function<void(model::JobRecord&)> add_state;

  /// The record with its `state`, and if it is whole its `plan`.
  const model::JobRecord& Complete();
};

/// A job is to call a workflow: answer with Fetched.
struct Fetch {
  model::RunId run = 0;
  model::JobId job = 0;
  std::string identity;  ///< The job's.
  std::shared_ptr<const Frame> frame;
  std::vector<model::Origin> callers;  ///< The workflows that led here, outermost first, this job's own last.
  Clearance clearance;
};

struct Assign {
  std::string runner;
  model::RunId run = 0;
  model::JobId job = 0;
  int attempt = 1;
  bool ad_hoc = false;
  bool debug = false;
  Clearance clearance;
  std::vector<std::string> gpus;
  bool asked_for_gpus = false;   ///< The policy gave their number, which may be none.
  std::vector<LegFrame> frames;  ///< The legs that called its workflow, outermost first, and then the leg itself.
};

struct Stop {
  std::string runner;
  model::JobId job = 0;
  bool force = false;  ///< Kill it, without running its clean-up steps.
};

/// The records have to be stored together, and before any Assign or Stop is sent.
struct Effects {
  std::vector<RunRecord> runs;
  std::vector<JobChange> jobs;
  std::vector<Fetch> fetches;
  std::vector<Assign> assignments;
  std::vector<Stop> stops;
  std::vector<std::pair<model::RunId, std::string>> unreadable;  ///< Runs that could not be restored, and why.
};

}  // namespace weft::scheduler
