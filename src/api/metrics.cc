// /metrics, in Prometheus's text format.
#include <map>

#include "api/routes.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::api {
namespace {

double SecondsIn(Duration duration) { return std::chrono::duration<double>(duration).count(); }

class Exposition {
 public:
  void Begin(const char* name, const char* type, const char* help) {
    name_ = name;
    text += fmt::format("# HELP weft_{0} {1}\n# TYPE weft_{0} {2}\n", name, help, type);
  }

  void Add(auto value, const char* label = nullptr, std::string_view of = "", const char* suffix = "") {
    const std::string escaped = ReplaceAll(ReplaceAll(SafeName(of), "\\", "\\\\"), "\"", "\\\"");
    text += fmt::format("weft_{}{}{} {}\n", name_, suffix,
                        label != nullptr ? fmt::format("{{{}=\"{}\"}}", label, escaped) : "", value);
  }

  void AddHistogram(const char* name, const char* help, const engine::Histogram& histogram) {
    Begin(name, "histogram", help);
    for (size_t i = 0; i < histogram.within.size(); ++i)
      Add(histogram.within[i], "le", std::to_string(engine::Histogram::kSeconds[i]), "_bucket");
    Add(histogram.count, "le", "+Inf", "_bucket");
    Add(SecondsIn(histogram.sum), nullptr, "", "_sum");
    Add(histogram.count, nullptr, "", "_count");
  }

  std::string text;

 private:
  const char* name_ = "";
};

void AddBacklogs(Exposition& out, const store::Reader& reader) {
  std::map<std::string, store::Backlog> pools;
  for (store::Backlog& backlog : reader.Backlogs()) {
    std::ranges::transform(backlog.labels, backlog.labels.begin(), ToLower);
    std::ranges::sort(backlog.labels);
    store::Backlog& pool = pools[SafeName(fmt::format("{}", fmt::join(backlog.labels, ",")))];
    pool.queued += backlog.queued;
    pool.in_progress += backlog.in_progress;
    pool.oldest_ready_at = std::min(pool.oldest_ready_at.value_or(Now()), backlog.oldest_ready_at.value_or(Now()));
  }
  out.Begin("jobs_queued", "gauge",
            "Jobs whose needs are met and that have not started, by the labels that they ask for.");
  for (const auto& [labels, pool] : pools) out.Add(pool.queued, "pool", labels);
  out.Begin("jobs_running", "gauge", "Jobs that hold a slot.");
  for (const auto& [labels, pool] : pools) out.Add(pool.in_progress, "pool", labels);
  out.Begin("oldest_queued_job_seconds", "gauge", "How long the first of the queued jobs has waited.");
  for (const auto& [labels, pool] : pools)
    out.Add(pool.queued > 0 ? SecondsIn(Now() - *pool.oldest_ready_at) : 0, "pool", labels);
}

void AddRunners(Exposition& out, const std::vector<model::Runner>& runners) {
  out.Begin("runner_online", "gauge", "1 if the runner is connected.");
  for (const model::Runner& runner : runners) out.Add(runner.status == "online" ? 1 : 0, "runner", runner.name);
  out.Begin("runner_slots", "gauge", "The runner's slots.");
  for (const model::Runner& runner : runners) out.Add(runner.slots, "runner", runner.name);
  out.Begin("runner_busy_slots", "gauge", "Those of them that hold a job.");
  for (const model::Runner& runner : runners) out.Add(runner.busy, "runner", runner.name);
}

net::Response GetMetrics(Call& call) {
  using model::Conclusion;
  Exposition out;
  out.Begin("build_info", "gauge", "Always 1.");
  out.Add(1, "version", Version());
  engine::Tallies tallies = call.engine.Tallied();
  out.Begin("runs_completed_total", "counter", "Runs that have ended.");
  for (const Conclusion one : {Conclusion::kSuccess, Conclusion::kFailure, Conclusion::kCancelled})
    out.Add(tallies.runs[one], "conclusion", NameOf(one));
  out.Begin("jobs_completed_total", "counter", "Attempts that have run and ended.");
  for (const Conclusion one :
       {Conclusion::kSuccess, Conclusion::kFailure, Conclusion::kCancelled, Conclusion::kTimedOut})
    out.Add(tallies.jobs[one], "conclusion", NameOf(one));
  out.AddHistogram("job_queue_seconds", "How long those waited once their needs were met.", tallies.queued);
  out.AddHistogram("job_duration_seconds", "How long they held a slot.", tallies.ran);
  AddRunners(out, call.engine.Runners());
  const store::Reader reader = call.Read();
  out.Begin("runs_unfinished", "gauge", "Runs that are queued or in progress.");
  out.Add(reader.UnfinishedRuns().size());
  AddBacklogs(out, reader);
  out.Begin("database_bytes", "gauge", "The size of the database, which holds the logs.");
  out.Add(reader.DatabaseBytes());
  out.Begin("artifact_bytes", "gauge", "The size of all artifacts.");
  out.Add(reader.ArtifactBytes());
  out.Begin("disk_free_bytes", "gauge", "The room left on the data folder's disk.");
  out.Add(std::filesystem::space(call.engine.store().folder()).available);
  return TextReply(std::move(out.text), "text/plain; version=0.0.4");
}

}  // namespace

Route MetricsRoute() { return {"GET", "/metrics", GetMetrics}; }

}  // namespace weft::api
