// Where a run's time went, how that differs from another's, and where it could go.
#include <algorithm>

#include "api/routes.h"
#include "weft/insight/comparison.h"
#include "weft/simulation/simulation.h"

namespace weft::api {
namespace {

constexpr size_t kMostJobsToAdviseOn = 5000;

insight::RunWithJobs ReadRun(const Call& call, model::RunId id) {
  const store::Reader reader = call.Read();
  const model::Run run = reader.Run(id);
  if (!call.caller->Reaches(run.repo.value_or(""))) throw Error(Error::kNotFound, "there is no run {}", id);
  return {run, reader.Jobs(id, {}).items};
}

simulation::Recording RecordingOf(const Call& call, const model::Run& run, const std::vector<model::Runner>& runners) {
  return run.imported ? history::RecordImportedRun(call.engine, run)
                      : simulation::RecordRun(call.engine.Load(run.id), runners);
}

insight::Timing Measure(Call& call) {
  const auto [run, jobs] = ReadRun(call, call.Id());
  call.pending = !run.conclusion;
  insight::Timing timing = insight::MeasureRun(run, jobs, Now());
  const auto is_later_leg = [](const model::Job& job) {
    return job.waited_for && job.identity.find('[') != std::string::npos;
  };
  if (call.pending || jobs.size() > kMostJobsToAdviseOn || std::ranges::none_of(jobs, is_later_leg)) return timing;
  try {
    timing.advice = simulation::Advise(RecordingOf(call, run, {}));
    // Slots that were guessed, and do not explain the run's time, cannot say what it would save.
    if (run.imported && timing.advice &&
        std::chrono::abs(timing.advice->wall_ms - timing.wall_ms) > timing.wall_ms / 10)
      timing.advice.reset();
  } catch (const Error&) {  // a run that can no longer be played still has its times
  }
  return timing;
}

net::Response GetTiming(Call& call) {
  const std::string format = call.Text("format");
  const insight::Timing timing = Measure(call);
  if (format.empty() || format == "json") return JsonReply(timing);
  if (format == "text") return TextReply(insight::TimingText(timing, {}));
  if (format == "csv") return TextReply(insight::TimingCsv(timing), "text/csv");
  if (format == "markdown") return TextReply(insight::TimingMarkdown(timing), "text/markdown");
  throw Error(Error::kInvalid, "'format' must be json, text, csv or markdown, not '{}'", format);
}

net::Response GetComparison(Call& call) {
  return JsonReply(insight::CompareRuns(ReadRun(call, call.Id(1)), ReadRun(call, call.Id()), Now()));
}

net::Response GetSimulation(Call& call) {
  call.AllowOnly({"slots.", "gpus.", "needs_leg", "policy"});
  simulation::WhatIf what_if{.needs_leg = call.Flag("needs_leg")};
  for (const auto& [name, value] : call.request.query) {
    if (name == "policy") what_if.policy = workflow::ReadPolicy("policy", value).jobs;
    if (const size_t dot = name.find('.'); dot != std::string::npos) {
      (name.starts_with("slots") ? what_if.slots : what_if.gpus)[name.substr(dot + 1)] =
          static_cast<int>(std::min<int64_t>(call.Integer(name, 1).value_or(0), INT32_MAX));
    }
  }
  const model::Run run = call.Read().Run(call.Id());
  if (!run.conclusion) throw Error(Error::kConflict, "run {} has not ended, so its times are not known yet", run.id);
  const simulation::Recording recording = RecordingOf(call, run, call.engine.Runners());
  if (recording.pools.empty()) throw Error(Error::kConflict, "no job of run {} ran, so it has no times", run.id);
  simulation::Report report = simulation::Compare(recording, what_if);
  report.recorded_wall_ms = *run.completed_at - run.created_at;
  report.guessed_slots = run.imported;
  return JsonReply(report);
}

}  // namespace

Routes AnalysisRoutes() {
  return ForUsers({{"GET", "/api/v1/runs/*/timing", GetTiming, Route::kQuery, Route::kNoBody, Route::kRunEnd},
                   {"GET", "/api/v1/runs/*/timing/vs/*", GetComparison},
                   {"GET", "/api/v1/runs/*/simulation", GetSimulation}});
}

}  // namespace weft::api
