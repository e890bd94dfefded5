#include "cli/outcome.h"

#include <algorithm>

#include "cli/progress.h"
#include "cli/terminal.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/insight/timing.h"

namespace weft::cli {
namespace {

using model::Conclusion;

constexpr int kMostFailuresShown = 5;
constexpr int kLastLines = 20;
constexpr size_t kMostTimingRows = 100;

void PrintFailure(Connection& daemon, const model::Job& job, const Stream& stream, const WatchOptions& options) {
  const Conclusion sought = job.conclusion == Conclusion::kTimedOut ? Conclusion::kCancelled : Conclusion::kFailure;
  const auto step = std::ranges::find(job.steps, sought, &model::Step::conclusion);
  const char* verb = job.conclusion == Conclusion::kTimedOut ? "timed out" : "failed";
  stream.Say(
      fmt::format("✗ {} {}{}{}", job.name, verb, step != job.steps.end() ? fmt::format(" at \"{}\"", step->name) : "",
                  job.continue_on_error ? " (allowed by continue-on-error)" : ""),
      Colour::kRed);
  net::Fields query = {{"tail", std::to_string(kLastLines)}};
  if (step != job.steps.end()) query.emplace_back("step", std::to_string(step->number));
  std::string tail;
  StreamLog(daemon, job.id, query, [&](std::string_view lines) { tail += lines; });
  // The step's heading only repeats its script.
  constexpr std::string_view kHeadingEnd = "##[endgroup]\n";
  const bool shows_start = step != job.steps.end() && tail.starts_with("##[group]Run ");
  if (const size_t end = tail.find(kHeadingEnd); shows_start && end != std::string::npos)
    tail.erase(0, end + kHeadingEnd.size());
  if (!job.reason.empty() && tail.find(job.reason) == std::string::npos) stream.Say("  " + job.reason);
  stream.Write(ShowLog(stream, SafeOutput(tail), "  "));
  if (job.log_lines > 0)
    stream.Say(fmt::format("  The whole log: weft logs {}{}", job.id, options.target_flags), Colour::kDim);
  stream.Write("\n");
}

// Those that this machine cannot take.
std::map<std::string, int> UnservedLegs(const std::vector<model::Job>& jobs) {
  std::map<std::string, int> reasons;
  for (const model::Job& job : jobs) {
    if (job.conclusion == Conclusion::kSkipped && job.reason.starts_with("No runner")) ++reasons[job.reason];
  }
  return reasons;
}

}  // namespace

Json RunWithJobs(Connection& daemon, model::RunId id) {
  Json run = daemon.Get(fmt::format("/runs/{}", id));
  run["jobs"] = daemon.GetAll(fmt::format("/runs/{}/jobs", id), "jobs");
  return run;
}

int ReportOutcome(Connection& daemon, model::RunId id, const WatchOptions& options) {
  const Json document = RunWithJobs(daemon, id);
  const model::Run run = document;
  const std::vector<model::Job> jobs = document.at("jobs");
  const Stream& stream = options.json ? Err() : Out();
  int failures = 0;
  for (const model::Job& job : jobs) {
    if (model::IsFailure(job.conclusion) && ++failures <= kMostFailuresShown)
      PrintFailure(daemon, job, stream, options);
  }
  if (failures > kMostFailuresShown) stream.Write(fmt::format("{} more failed.\n\n", failures - kMostFailuresShown));
  const bool any_ran = std::ranges::any_of(jobs, [](const model::Job& job) { return job.started_at.has_value(); });
  if (options.json) PrintJson(document);
  if (!options.json && any_ran)
    stream.Write(
        insight::TimingText(daemon.Get(fmt::format("/runs/{}/timing", id)), stream.display(), kMostTimingRows) + "\n");

  int unserved = 0;
  for (const auto& [reason, count] : UnservedLegs(jobs)) {
    stream.Say(fmt::format("{} skipped. {}", Count(count, "job"), reason), Colour::kYellow);
    unserved += count;
  }
  if (unserved > 0 && !any_ran && failures == 0) {
    throw Error(Error::kInvalid,
                "no job can run on this machine: claim their labels with --labels, or `weft submit` them to a daemon");
  }
  if (!run.reason.empty() && run.reason != "The run was cancelled.") stream.Say(run.reason);
  const bool passed = run.conclusion == Conclusion::kSuccess;
  stream.Say(fmt::format("Run {} {} in {}: {}{}", run.id,
                         passed                                     ? "passed"
                         : run.conclusion == Conclusion::kCancelled ? "was cancelled"
                                                                    : "failed",
                         FormatDuration(*run.completed_at - run.created_at), DescribeCounts(run.counts),
                         unserved > 0 ? fmt::format(" ({} for want of a runner)", unserved) : ""),
             insight::ColourOf(run.conclusion));
  return passed ? kFine : kWorkFailed;
}

}  // namespace weft::cli
