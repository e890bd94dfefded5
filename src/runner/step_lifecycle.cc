#include "runner/step_lifecycle.h"

#include "runner/junit.h"
#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"

namespace weft::runner {
namespace {

using model::Conclusion;

// github.action and its kin.
void NameAction(StepRun& run) {
  const workflow::Step& step = *run.step;
  expr::Object github = run.context.values.Find("github")->members();
  const bool remote = step.kind == workflow::Step::kUses && step.uses.kind == workflow::Uses::kRemote;
  const std::string stem = step.kind == workflow::Step::kRun ? "run"
                           : remote                          ? ReplaceAll(step.uses.repository, "/", "_")
                                                             : "self";
  size_t ordinal = 0;
  if (step.id.empty()) {
    const std::lock_guard lock(run.job.mutex);
    auto& of_its_kind = run.job.ordinals[stem];
    ordinal = of_its_kind.emplace(run.key, of_its_kind.size()).first->second;
  }
  github.Set("action", !step.id.empty() ? step.id
                       : ordinal > 0    ? fmt::format("__{}_{}", stem, ordinal + 1)
                                        : "__" + stem);
  if (remote) github.Merge({{"action_repository", step.uses.repository}, {"action_ref", step.uses.ref}});
  run.context.values.Set("github", std::move(github));
}

void Rename(const StepRun& run) {
  const workflow::Step& step = *run.step;
  const workflow::Node* source = step.name != nullptr ? step.name : step.run;
  if (source == nullptr || !source->expression) return;
  try {
    const std::string text = workflow::EvaluateText(source, run.context);
    std::string_view lines = Trim(text);
    if (!lines.empty())
      run.job.reporter.RenameStep(run.number, fmt::format("{}{}", step.name != nullptr ? "" : "Run ", TakeLine(lines)));
  } catch (const Error&) {  // a name is not worth failing for, and a script's fault shows when it runs
  }
}

std::function<Urge()> UrgeOf(const StepPlan& plan, const StepRun& run) {
  return [&plan, &run, spared = std::optional<bool>()]() mutable {
    if (run.job.urge == Urge::kKill) return Urge::kKill;
    if (StepClock::now() >= run.deadline || (plan.cancelled && *plan.cancelled)) return Urge::kStop;
    if (!plan.scope->Stopping()) return Urge::kGo;
    if (!spared) {
      expr::Context cancelled = run.context;
      cancelled.status = {.success = false, .cancelled = true};
      try {
        spared = plan.holds(cancelled);
      } catch (const Error&) {
        spared = false;
      }
    }
    return *spared ? Urge::kGo : Urge::kStop;
  };
}

// False if its `if` says no.
bool Attempt(const StepPlan& plan, StepRun& run, std::optional<Duration>& timeout) {
  const workflow::Step* step = plan.step;
  run.context = plan.scope->Context();
  if (step != nullptr && step->env != nullptr) {
    try {
      run.env = EvaluateEnv(step->env, run.context);
    } catch (const Error&) {
      if (plan.holds(run.context)) throw;  // an `if` may guard what `env` reads
    }
    run.context = plan.scope->Context(run.env);
  }
  if (step != nullptr) NameAction(run);
  if (plan.is_main && plan.number != 0) Rename(run);
  if (run.job.urge == Urge::kKill || !plan.holds(run.context)) return false;
  if (plan.is_main) timeout = workflow::EvaluateMinutes(step->timeout, run.context);
  if (timeout) run.deadline = std::min(run.deadline, StepClock::now() + *timeout);
  if (plan.number != 0) run.job.reporter.StartStep(plan.number);
  run.Checkpoint();
  plan.run(run);
  return true;
}

}  // namespace

std::string StepKey(const Scope& scope, const workflow::Step* step) {
  return fmt::format("{}/{}", scope.key, fmt::ptr(step));
}

std::string DefaultStepName(const workflow::Step& step) {
  if (!TextOf(step.name).empty()) return step.name->text();
  if (step.kind == workflow::Step::kWaitAll) return "Wait for all background steps";
  if (!step.targets.empty())
    return fmt::format("{} {}", step.kind == workflow::Step::kWait ? "Wait for" : "Cancel", ListInWords(step.targets));
  const std::string text = TextOf(step.kind == workflow::Step::kUses ? step.uses.node : step.run);
  std::string_view lines = Trim(text);
  return fmt::format("Run {}", TakeLine(lines));
}

StepResult Perform(const StepPlan& plan) {
  Scope& scope = *plan.scope;
  StepRun run{.job = scope.job,
              .scope = plan.scope,
              .step = plan.step,
              .key = StepKey(scope, plan.step),
              .number = plan.number != 0 ? plan.number : scope.number,
              .deadline = scope.deadline};
  run.urge = UrgeOf(plan, run);
  const auto report = [&](std::string message) {
    scope.job.reporter.Annotate({.annotation_level = "failure", .message = std::move(message), .step = run.number});
  };
  StepResult result{.outcome = Conclusion::kFailure};
  std::optional<Duration> timeout;
  const auto began = FileClockNow();
  try {
    result.outcome = Attempt(plan, run, timeout) ? Conclusion::kSuccess : Conclusion::kSkipped;
  } catch (const StepFailed& failure) {
    result.fault = failure.fault;
  } catch (const Interrupted&) {
    const bool out_of_time = timeout && StepClock::now() >= run.deadline;
    if (out_of_time) report(fmt::format("The step ran past its 'timeout-minutes' of {}.", FormatDuration(*timeout)));
    if (!out_of_time) result.outcome = Conclusion::kCancelled;
    if (!out_of_time && plan.number != 0) run.Log("The step was cancelled.");
  } catch (const workflow::InvalidFile& fault) {
    report(result.fault = fault.what());
  } catch (const std::exception& error) {
    report(error.what());
  }
  result.conclusion = result.outcome;
  try {
    const bool tolerated = result.outcome == Conclusion::kFailure && plan.is_main &&
                           workflow::Evaluate(plan.step->continue_on_error, run.context).Truthy();
    if (tolerated) result.conclusion = Conclusion::kSuccess;
  } catch (const Error& error) {
    report(result.fault = error.what());
  }
  result.outputs = std::move(run.outputs);
  if (result.conclusion == Conclusion::kFailure && plan.number != 0) {
    const std::string failures = FailuresInJUnitFiles({scope.job.folders.workspace, scope.job.folders.temp}, began);
    if (!failures.empty()) run.Log(failures);
  }
  if (plan.number != 0) scope.job.reporter.EndStep(plan.number, result.conclusion);
  return result;
}

void Publish(Scope& scope, const std::string& id, const StepResult& result) {
  if (!id.empty()) {
    scope.steps.Set(id, expr::Object{{"outputs", result.outputs},
                                     {"outcome", NameOf(result.outcome)},
                                     {"conclusion", NameOf(result.conclusion)}});
  }
}

void Settle(Scope& scope, const std::string& id, const StepResult& result) {
  Publish(scope, id, result);
  if (result.conclusion != Conclusion::kFailure) return;
  if (scope.action) {
    if (!std::exchange(scope.failed, true)) scope.fault = result.fault;
    return;
  }
  const std::lock_guard lock(scope.job.mutex);
  if (!scope.job.failed.exchange(true)) scope.job.reason = result.fault;
}

}  // namespace weft::runner
