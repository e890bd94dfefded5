#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "weft/matrix/expansion.h"
#include "weft/model/run.h"
#include "weft/scheduler/history.h"
#include "weft/workflow/policy.h"

/// What the scheduler is told.
namespace weft::scheduler {

/// A workflow about to run: the submitted one, or one that a leg calls.
struct Instance {
  workflow::WorkflowPtr workflow;  ///< Not in the JSON: `origin.digest` finds it again.
  model::Origin origin;
  expr::Value inputs;
  std::optional<matrix::Concurrency> concurrency;
};
BOOST_DESCRIBE_STRUCT(Instance, (), (origin, inputs, concurrency))

/// What a run's jobs may have, going by who started it.
struct Clearance {
  bool secrets = true;
  bool other_repositories = true;  ///< Registered ones that take no credentials and are not shared.
  bool forge_token = false;        ///< One from the repository's GitHub App. Without `secrets`, it only reads.
  bool foreign = false;            ///< The code is a fork's, so nothing that it leaves behind is used again.
};
BOOST_DESCRIBE_STRUCT(Clearance, (), (secrets, other_repositories, forge_token, foreign))

/// What stays the same for all of a run.
struct RunSpec {
  Instance root;
  expr::Value github;
  expr::Value vars;
  std::string group_space;  ///< Runs share concurrency groups only with runs that have the same.
  model::Selection selection;
  bool transient = false;  ///< Of `weft run`: it cannot go on without the process that started it.
  Clearance clearance;
  std::vector<workflow::PolicyRule> policy;
  std::shared_ptr<const History> history;  ///< Not in the JSON. May be null.
};
BOOST_DESCRIBE_STRUCT(RunSpec, (), (root, github, vars, group_space, selection, transient, clearance, policy))

struct Submitted {
  model::Run run;
  RunSpec spec;
};

/// A run as the effects left it.
struct SavedRun {
  model::Run run;
  RunSpec spec;
  std::string state;
  std::vector<model::JobRecord> jobs;                      ///< The latest attempts, calls included.
  std::map<std::string, workflow::WorkflowPtr> workflows;  ///< Those that it called, by digest.
};

/// After a restart: every unfinished run, oldest first.
struct Restored {
  std::vector<SavedRun> runs;
};

/// The answer to Fetch.
struct Fetched {
  model::JobId job = 0;
  workflow::WorkflowPtr workflow;
  model::Origin origin;
  std::string fault;  ///< Why there is no workflow.
};

struct RunnerJoined {
  std::string name;
  std::string session;              ///< New each time the runner's process starts.
  std::vector<std::string> labels;  ///< A label may be a glob.
  int slots = 1;
  std::vector<model::JobId> holding;  ///< Jobs that it was given and whose end has not been acknowledged.
  std::string token;                  ///< The name of the token that it joined with.
  std::string repo;                   ///< If set, it takes this repository's jobs only.
  std::string pause;                  ///< As in RunnerPaused.
  model::Hardware hardware;
  bool disposable = false;      ///< It is forgotten once it has left and has no jobs.
  std::optional<Time> ends_at;  ///< It takes no job that is expected to last beyond this.
};

/// It takes no more jobs for now, and finishes those it has.
struct RunnerPaused {
  std::string name;
  std::string why;  ///< As in "it is draining". Empty: it takes jobs again.
};

/// An admin has taken it out of service, or put it back. That lasts across its restarts.
struct RunnerDrained {
  std::string name;
  bool drained = true;
};

/// The connection is gone. Its jobs are lost unless it joins again in time.
struct RunnerLeft {
  std::string name;
  Time last_heard;
  bool expelled = false;  ///< Its token was revoked, so it will not be back.
};

/// Its machine is no more. Its jobs are lost at once, and it is forgotten.
struct RunnerGone {
  std::string name;
};

struct JobFinished {
  std::string runner;
  model::JobId job = 0;
  model::Conclusion conclusion = model::Conclusion::kSuccess;
  std::string reason;
  expr::Value outputs;
  Time at;
};

/// Jobs whose `if` holds even so, such as always(), go on. A second cancel, or `force`, ends those too.
struct CancelRun {
  model::RunId run = 0;
  std::string reason;
  bool force = false;
};

/// Whatever needs it is then decided as after any cancelled job.
struct CancelJob {
  model::JobId job = 0;
  bool force = false;
};

/// Whatever needs a job that runs again runs again too.
struct Rerun {
  model::RunId run = 0;
  bool failed_only = false;
  std::optional<model::JobId> job;
  bool debug = false;             ///< With ACTIONS_STEP_DEBUG.
  std::optional<SavedRun> saved;  ///< For a run that the scheduler no longer holds.
};

/// Scheduler::NextDeadline has come.
struct Tick {};

/// The clock has leapt forward. No deadline comes nearer for that.
struct ClockLeapt {
  Duration by;
};

using Event = std::variant<Submitted, Restored, Fetched, RunnerJoined, RunnerPaused, RunnerDrained, RunnerLeft,
                           RunnerGone, JobFinished, CancelRun, CancelJob, Rerun, Tick, ClockLeapt>;

}  // namespace weft::scheduler
