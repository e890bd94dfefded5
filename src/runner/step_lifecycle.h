#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "runner/step_run.h"

namespace weft::runner {

struct StepResult {
  model::Conclusion outcome = model::Conclusion::kSkipped;
  model::Conclusion conclusion = model::Conclusion::kSkipped;  // the outcome, after continue-on-error
  expr::Object outputs;
  std::string fault;  // set if it failed for a fault in a file, and not by its own work
};

// One stage of one step.
struct StepPlan {
  std::shared_ptr<Scope> scope;
  const workflow::Step* step = nullptr;
  int number = 0;  // 0: it is part of a composite action's step, and has no record of its own

  // Whether it runs; and, once the job is cancelled, whether it goes on.
  std::function<bool(const expr::Context&)> holds;

  std::function<void(StepRun&)> run;
  bool is_main = true;  // only then do the step's name, time-out and continue-on-error count
  std::shared_ptr<std::atomic<bool>> cancelled;
};

// Evaluates the step's env and `if`, runs it within its time, and records it. It does not throw.
StepResult Perform(const StepPlan& plan);

// Puts a result in the `steps` context.
void Publish(Scope& scope, const std::string& id, const StepResult& result);

// Also lets it count in the status that later steps see.
void Settle(Scope& scope, const std::string& id, const StepResult& result);

// What a step is called before its name can be evaluated.
std::string DefaultStepName(const workflow::Step& step);

std::string StepKey(const Scope& scope, const workflow::Step* step);

}  // namespace weft::runner
