#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runner/exports.h"
#include "runner/job.h"

namespace weft::runner {

using StepClock = std::chrono::steady_clock;

// A background step starts from a copy of the job's, and what it adds reaches the job only when it is waited for.
struct ExportsLayer {
  Exports all;
  Exports added;

  void Add(const Exports& more) {
    all.Add(more);
    added.Add(more);
  }
};

// What a list of steps shares: the job's own steps, or those of one use of a composite action.
struct Scope {
  Job& job;
  std::shared_ptr<ExportsLayer> exports;
  model::Origin origin;  // of the file that holds the steps
  expr::Object steps;

  // For a composite action.
  std::optional<LoadedAction> action;
  expr::Value inputs;
  expr::Object env = expr::Object::CaseSensitive();  // of the steps that led here
  std::string key;
  int depth = 0;
  int number = 0;  // of the job's step that all this is part of
  bool failed = false;
  std::string fault;  // of the step that failed it, as in StepResult
  StepClock::time_point deadline = StepClock::time_point::max();
  std::function<bool()> caller_stopping;

  // Whether its steps are to end, but for those whose `if` holds even so.
  bool Stopping() const { return action ? caller_stopping && caller_stopping() : job.urge != Urge::kGo; }

  // With `step_env` on top of the env that all its steps have.
  expr::Context Context(const expr::Object& step_env = {}) const;
};

// A step while it runs. What runs it throws to fail it: Interrupted, StepFailed or an Error to be logged.
struct StepRun {
  Job& job;
  std::shared_ptr<Scope> scope;
  const workflow::Step* step = nullptr;  // null for the runner's own
  std::string key;                       // the same for the pre, main and post stages of one use of an action
  int number = 0;
  expr::Object env = expr::Object::CaseSensitive();  // just the step's own
  expr::Context context;
  StepClock::time_point deadline;
  std::function<Urge()> urge;

  expr::Object outputs;

  void Log(std::string_view lines) const { job.reporter.Log(lines); }
  void Warn(std::string message) const {
    job.reporter.Annotate({.annotation_level = "warning", .message = std::move(message), .step = number});
  }
  void Checkpoint() const;

  // The home folder that the step's processes see, as a path of this machine.
  Path Home() const;
};

// The step has failed, and the log says why already.
struct StepFailed : std::exception {
  explicit StepFailed(std::string cause = "") : fault(std::move(cause)) {}
  std::string fault;  // as in StepResult
};

// A process to start, and how to reach the work if that is not its descendant.
struct StepProcess {
  Launch launch;
  std::function<void(int signal)> also_signal;
};

// Runs a process as (part of) a step: with fresh command files, its output logged and its commands followed. `make`
// is given the variables that the workflow and Weft set. Throws unless it succeeds.
void RunStepProcess(StepRun& run, const std::function<StepProcess(Environment)>& make);

// The same for a command that goes wherever the job's steps do: into its container, or on this machine.
void RunInJob(StepRun& run, std::vector<std::string> words, const Path& folder, const Environment& more = {});

// Adds what the machine gives a step, and GITHUB_PATH.
Environment WithHostEnvironment(const StepRun& run, Environment environment);

// GITHUB_PATH's folders, and then `rest`.
std::string SearchPath(const StepRun& run, const std::string& rest);

// An `env` mapping, with its names' case kept.
expr::Object EvaluateEnv(const workflow::Node* node, const expr::Context& context);

}  // namespace weft::runner
