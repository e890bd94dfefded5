#include "runner/job.h"

#include <sys/stat.h>

#include "runner/actions.h"
#include "runner/container/containers.h"
#include "runner/job_setup.h"
#include "runner/results.h"
#include "runner/step_list.h"
#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"

namespace weft::runner {
namespace {

// A fault outside any step.
void FailJob(Job& job, const std::string& cause) {
  job.reporter.Annotate({"failure", cause});
  job.failed = true;
  const std::lock_guard lock(job.mutex);
  if (job.reason.empty()) job.reason = cause;
}

template <typename Work>
bool Guarded(Job& job, Work work) {
  try {
    work();
    return true;
  } catch (const Interrupted&) {
    return false;
  } catch (const std::exception& error) {
    FailJob(job, error.what());
    return false;
  }
}

void RunHook(const std::shared_ptr<Scope>& scope, const char* name, const std::string& program) {
  if (program.empty()) return;
  // It belongs to the machine, and so runs outside the job's container and confinement.
  RunExtraStep(
      {.scope = scope, .name = name, .run = [&](StepRun& run) {
         RunStepProcess(run, [&](Environment environment) {
           return StepProcess{{{program}, WithHostEnvironment(run, std::move(environment)), run.job.folders.workspace}};
         });
       }});
}

Json EvaluateOutputs(Job& job, const Scope& scope) {
  Json outputs = Json::object();
  if (job.definition->outputs == nullptr) return outputs;
  const expr::Value values = workflow::Evaluate(job.definition->outputs, scope.Context());
  size_t size = 0;
  for (const auto& [name, value] : values.members()) {
    if (job.reporter.Reveals(value.text())) {
      job.reporter.Annotate({"warning", fmt::format("The output '{}' is dropped, because it holds a secret.", name)});
      continue;
    }
    size += value.text().size();
    if (const size_t most = CurrentLimits().outputs_bytes; size > most) {
      job.definition->outputs->Fail(
          fmt::format("the job's outputs are larger than the limit of {} ('max_outputs_mb')", FormatBytes(most)));
    }
    outputs[name] = value.text();
  }
  return outputs;
}

Json RunSteps(Job& job) {
  std::shared_ptr<Scope> scope;
  if (!Guarded(job, [&] { scope = SetUpJob(job); })) return {};
  const Settings& settings = job.slot.setup.settings;
  RunHook(scope, "Before the job", settings.before_job);
  const bool ready = !job.failed && Guarded(job, [&] {
    std::vector<ExtraStep> pre_steps = PrepareActions(scope, job.definition->steps);
    job.containers->Start(scope);
    for (const ExtraStep& pre : pre_steps) RunExtraStep(pre);
  });
  Json outputs;
  if (ready) {
    RunStepList(scope, job.definition->steps);
    // One at a time: the last registered runs first.
    while (!job.post_steps.empty()) {
      const ExtraStep post = std::move(job.post_steps.back());
      job.post_steps.pop_back();
      RunExtraStep(post);
    }
    Guarded(job, [&] { outputs = EvaluateOutputs(job, *scope); });
    Guarded(job, [&] { SendBenchmarks(job); });
    job.tests = ReadTestResults(job);
  }
  RunHook(scope, "After the job", settings.after_job);
  return outputs;
}

// Nothing that goes wrong here changes the job's result.
void ClearUp(Job& job) {
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const std::exception& error) {
      job.reporter.Annotate({"warning", fmt::format("While clearing up: {}", error.what())});
    }
  };
  attempt([&] { job.containers->Remove(); });
  if (const int strays = KillStrays(); strays > 0) {
    job.reporter.Log(fmt::format("Ended {} that the job left running.",
                                 strays == 1 ? "1 process" : fmt::format("{} processes", strays)));
  }
  job.pipe_readers.clear();
  if (job.assignment.reproduction) return;
  if (!job.assignment.foreign) attempt([&] { job.warm_trees.KeepAll(); });
  if (!job.folders.root.empty()) attempt([&] { DiscardJobFolder(job.folders.root); });
}

}  // namespace

Slot::Slot(SlotSetup given)
    : setup(std::move(given)), inherited(InheritedEnvironment(setup.settings)), file_mask(umask(0)) {
  umask(file_mask);
}

Job::Job(Slot& owner, protocol::Assignment assigned, Reporter::Send send)
    : slot(owner),
      assignment(std::move(assigned)),
      reporter(assignment.job, assignment.time, std::move(send), assignment.limits.log_bytes),
      containers(std::make_unique<Containers>(*this)),
      warm_trees(Path(slot.setup.folder) / "warm") {}

Job::~Job() = default;

void Job::Stop(const protocol::Stop& stop) {
  const std::lock_guard lock(mutex);
  if (urge == Urge::kGo) stop_reason = stop.reason;
  urge = std::max<Urge>(urge, stop.force ? Urge::kKill : Urge::kStop);
}

Path Job::NewFile(std::string_view extension) {
  const std::lock_guard lock(mutex);
  return folders.files / fmt::format("{}{}", ++file_count, extension);
}

void RunJob(Job& job) {
  Json outputs;
  Guarded(job, [&] { outputs = RunSteps(job); });
  model::Conclusion conclusion = job.failed ? model::Conclusion::kFailure : model::Conclusion::kSuccess;
  if (const std::lock_guard lock(job.mutex); job.urge != Urge::kGo) {
    conclusion = job.stop_reason.empty() ? model::Conclusion::kCancelled : model::Conclusion::kFailure;
    job.reason = job.stop_reason;
  }
  ClearUp(job);
  job.reporter.Finish(conclusion, job.reason, std::move(outputs), std::move(job.tests));
}

}  // namespace weft::runner
