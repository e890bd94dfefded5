#include "runner/step_list.h"

#include <algorithm>
#include <future>
#include <list>
#include <semaphore>

#include "runner/actions.h"
#include "runner/script.h"
#include "runner/step_lifecycle.h"
#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"

namespace weft::runner {
namespace {

using workflow::Step;

constexpr int kMostBackgroundSteps = 10;  // at once, as on GitHub

class StepList {
 public:
  explicit StepList(std::shared_ptr<Scope> scope) : scope_(std::move(scope)) {}

  void Run(const std::vector<Step>& steps) {
    if (!scope_->action) Number(steps);
    for (const Step& step : steps) Take(step);
    Collect([](const Step& /*any*/) { return true; }, true);
  }

 private:
  struct Background {
    StepPlan plan;
    std::future<StepResult> result;
  };
  using Choice = std::function<bool(const Step&)>;

  void Number(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      if (step.kind != Step::kParallel) numbers_[&step] = scope_->job.reporter.AddStep(DefaultStepName(step));
      Number(step.parallel);
    }
  }

  void Take(const Step& step) {
    if (step.kind == Step::kParallel) {
      for (const Step& inner : step.parallel) Take(inner);
      Collect(
          [&](const Step& other) {
            return std::ranges::any_of(step.parallel, [&](const Step& own) { return &own == &other; });
          },
          true);
      return;
    }
    StepPlan plan{scope_, &step, numbers_[&step],
                  [&step](const expr::Context& context) { return workflow::Holds(step.condition, context); }};
    if (step.kind == Step::kRun || step.kind == Step::kUses) {
      plan.run = step.kind == Step::kRun ? RunScript : RunAction;
    } else {
      plan.holds = [](const expr::Context& /*any*/) { return true; };
      plan.run = [this](StepRun& run) { Control(run); };
    }
    step.background ? Detach(std::move(plan)) : Settle(*scope_, step.id, Perform(plan));
  }

  void Detach(StepPlan plan) {
    plan.scope = std::make_shared<Scope>(*scope_);
    plan.scope->exports = std::make_shared<ExportsLayer>(ExportsLayer{scope_->exports->all});
    plan.cancelled = std::make_shared<std::atomic<bool>>(false);
    // Its `if` sees the job as it is now, and not as it is when its turn comes.
    plan.holds = [holds = std::move(plan.holds), status = scope_->Context().status](expr::Context context) {
      if (!context.status.cancelled) context.status = status;
      return holds(context);
    };
    Background& started = background_.emplace_back(Background{std::move(plan)});
    started.result = std::async(std::launch::async, [this, &plan = started.plan] {
      bool has_turn = false;
      while (!has_turn && !*plan.cancelled) has_turn = turns_.try_acquire_for(std::chrono::milliseconds(50));
      StepResult result = Perform(plan);
      if (has_turn) turns_.release();
      return result;
    });
  }

  // `wait`, `wait-all` or `cancel`.
  void Control(StepRun& run) {
    const Step& step = *run.step;
    const Choice named = [&](const Step& other) {
      return step.kind == Step::kWaitAll ||
             std::ranges::any_of(step.targets, [&](const auto& id) { return EqualsIgnoreCase(id, other.id); });
    };
    for (const Background& running : background_) {
      if (step.kind == Step::kCancel && named(*running.plan.step)) *running.plan.cancelled = true;
    }
    if (Collect(named, false)) return;
    run.job.reporter.Annotate(
        {.annotation_level = "failure", .message = "A background step failed.", .step = run.number});
    throw StepFailed();
  }

  // Waits for the chosen background steps and takes in what they made. False if one failed; that fails the job here
  // only if `decides`, since a `wait` step may have continue-on-error.
  bool Collect(const Choice& chosen, bool decides) {
    bool all_passed = true;
    background_.remove_if([&](Background& running) {
      if (!chosen(*running.plan.step)) return false;
      const StepResult result = running.result.get();
      scope_->exports->Add(running.plan.scope->exports->added);
      running.plan.scope->exports = scope_->exports;
      all_passed = all_passed && result.conclusion != model::Conclusion::kFailure;
      decides ? Settle(*scope_, running.plan.step->id, result) : Publish(*scope_, running.plan.step->id, result);
      return true;
    });
    return all_passed;
  }

  const std::shared_ptr<Scope> scope_;
  std::map<const Step*, int> numbers_;
  std::counting_semaphore<> turns_{kMostBackgroundSteps};
  std::list<Background> background_;
};

}  // namespace

void RunStepList(const std::shared_ptr<Scope>& scope, const std::vector<Step>& steps) { StepList(scope).Run(steps); }

void RunExtraStep(const ExtraStep& extra) {
  Job& job = extra.scope->job;
  const auto scope = std::make_shared<Scope>(*extra.scope);
  scope->failed = job.failed;
  scope->deadline = StepClock::time_point::max();
  scope->caller_stopping = [&job] { return job.urge != Urge::kGo; };
  const auto holds = [&](const expr::Context& context) {
    if (extra.only_on_success) return context.status.success;
    return extra.condition == nullptr || workflow::Holds(extra.condition, context);
  };
  const StepResult result = Perform({scope, extra.step, job.reporter.AddStep(extra.name), holds, extra.run, false});
  scope->action.reset();
  Settle(*scope, "", result);
}

}  // namespace weft::runner
