#include <algorithm>

#include "api/routes.h"
#include "weft/base/text.h"
#include "weft/insight/timing.h"

namespace weft::api {
namespace {

constexpr size_t kMostCachedRuns = 4096;
constexpr size_t kLongestIdempotencyKey = 255;

Json RunDocument(const Call& call, const model::Run& run) {
  Json document = run;
  document["html_url"] = fmt::format("{}/runs/{}", call.base_url, run.id);
  return document;
}

net::Response CurrentRun(const Call& call, model::RunId id, int status) {
  return JsonReply(RunDocument(call, call.Read().Run(id)), status);
}

// The query's repository, or else the token's.
std::string WantedRepo(const Call& call) {
  std::string repo = call.Text("repo").empty() ? call.caller->repo : call.Text("repo");
  call.CheckRepo(repo);
  return repo;
}

net::Response SubmitRun(Call& call) {
  const engine::Caller& caller = *call.caller;
  const bool is_admin = caller.Has(model::Role::kAdmin);
  const std::string_view key = net::FindField(call.request.headers, "Idempotency-Key").value_or("");
  call.AllowOnly({"repo", "ref", "sha", "path", "event", "actor", "input."});
  engine::Submission submission{
      .text = call.request.body,
      .repo = WantedRepo(call),
      .ref = call.Text("ref"),
      .sha = call.Text("sha"),
      .actor = is_admin && !call.Text("actor").empty() ? call.Text("actor") : caller.name,
      .idempotency_key = key.empty() ? "" : fmt::format("{} {} {}", caller.name, caller.repo, key),
      .clearance = {.secrets = is_admin, .other_repositories = caller.repo.empty()}};
  if (key.size() > kLongestIdempotencyKey) {
    throw Error(Error::kInvalid, "an Idempotency-Key has at most {} characters", kLongestIdempotencyKey);
  }
  for (const auto& [name, value] : call.request.query) {
    if (name == "path" && !value.empty()) submission.path = value;
    if (name == "event" && !value.empty()) submission.event = value;
    if (name.starts_with("input.")) submission.inputs.Set(name.substr(name.find('.') + 1), value);
  }
  const model::RunId id = call.engine.Submit(submission);
  call.about = fmt::format("run {}", id);
  net::Response response = CurrentRun(call, id, 201);
  response.headers.emplace_back("Location", fmt::format("{}/api/v1/runs/{}", call.base_url, id));
  return response;
}

void CheckStatusFilter(const std::string& status) {
  std::vector<std::string> known;
  for (const std::string_view name : NamesOf(model::Status())) known.emplace_back(name);
  for (const std::string_view name : NamesOf(model::Conclusion())) known.emplace_back(name);
  if (status.empty() || std::ranges::find(known, status) != known.end()) return;
  throw Error(Error::kInvalid, "'status' must be {}, not '{}'", ListInWords(known, "or"), status);
}

net::Response ListRuns(Call& call) {
  CheckStatusFilter(call.Text("status"));
  const auto page = call.Read().Runs(
      {WantedRepo(call), ToLower(call.Text("head_sha")), call.Text("branch"), call.Text("event"), call.Text("status")},
      call.Window());
  // A mistyped name is not the same as a repository without runs.
  if (page.total == 0 && !call.Text("repo").empty() && call.Read().Runs({call.Text("repo")}, {.limit = 0}).total == 0) {
    call.engine.sources().RegisteredName(call.Text("repo"));
  }
  Json runs = Json::array();
  for (const model::Run& run : page.items) runs.push_back(RunDocument(call, run));
  return PageReply(call, "workflow_runs", page.total, std::move(runs));
}

net::Response ListChanges(Call& call) {
  const int64_t since = call.Integer("since").value_or(0);
  Json changes;
  std::vector<model::Job> jobs;
  std::vector<model::JobId> removed;
  {
    const store::Reader reader = call.Read();
    const int64_t revision = reader.Revision(call.Id());
    const model::Run run = reader.Run(call.Id());
    call.pending = revision == since && run.status != model::Status::kCompleted;
    changes = {{"revision", revision}, {"run", RunDocument(call, run)}};
    for (model::JobRecord& record : reader.ChangedJobs(run.id, since)) {
      record.latest && !record.call ? jobs.push_back(std::move(record.job)) : removed.push_back(record.job.id);
    }
  }
  call.engine.ExplainWaits(jobs);
  changes["jobs"] = jobs;
  changes["removed"] = removed;
  return JsonReply(changes);
}

insight::Timing Measure(Call& call) {
  const store::Reader reader = call.Read();
  const model::Run run = reader.Run(call.Id());
  call.pending = run.status != model::Status::kCompleted;
  return insight::MeasureRun(run, reader.Jobs(run.id, {}).items, Now());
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

net::Response CancelRun(Call& call) {
  call.AllowOnly({"force"});
  call.engine.Cancel(call.Id(), call.Flag("force"));
  return CurrentRun(call, call.Id(), 202);
}

net::Response RerunRun(Call& call) {
  call.AllowOnly({"failed"});
  call.engine.Rerun(call.Id(), call.Flag("failed"), std::nullopt);
  return CurrentRun(call, call.Id(), 202);
}

net::Response RerunJob(Call& call) {
  const model::RunId run = call.Read().Job(call.Id()).run_id;
  call.engine.Rerun(run, false, call.Id());
  return CurrentRun(call, run, 202);
}

net::Response ListArtifacts(Call& call) {
  const store::Reader reader = call.Read();
  Json artifacts = Json::array();
  for (const store::StoredArtifact& stored : reader.Artifacts(reader.Run(call.Id()).id)) {
    artifacts.push_back(stored.artifact);
    artifacts.back()["archive_download_url"] =
        fmt::format("{}/api/v1/artifacts/{}/zip", call.base_url, stored.artifact.id);
  }
  return ListReply(call, "artifacts", artifacts);
}

net::Response DownloadArtifact(Call& call) {
  const store::StoredArtifact stored = call.Read().Artifact(call.Id());
  return FileReply(call.engine.store().PathOf(stored.file), "application/zip", stored.artifact.name + ".zip");
}

}  // namespace

net::Response RunCache::Get(Call& call) {
  const model::RunId id = call.Id();
  auto found = entries_.find(id);
  if (found == entries_.end()) {
    const model::Run run = call.Read().Run(id);
    net::Response fresh = JsonReply(RunDocument(call, run));
    Tag(fresh);
    if (entries_.size() >= kMostCachedRuns) entries_.clear();
    found = entries_.emplace(id, Entry{fresh.headers, fresh.body, run.status == model::Status::kCompleted}).first;
  }
  call.pending = !found->second.completed;
  return {.headers = found->second.headers, .body = found->second.body};
}

Routes RunRoutes(RunCache& cache) {
  return ForUsers({
      {"GET", "/api/v1/runs/*", [&cache](Call& call) { return cache.Get(call); }, Route::kLoop, Route::kNoBody,
       Route::kRunEnd},
      KeepingToRepo({"POST", "/api/v1/runs", SubmitRun, Route::kSlow, Route::kWorkflow}),
      KeepingToRepo({"GET", "/api/v1/runs", ListRuns}),
      {"GET", "/api/v1/runs/*/changes", ListChanges, Route::kQuery, Route::kNoBody, Route::kRun},
      {"GET", "/api/v1/runs/*/timing", GetTiming, Route::kQuery, Route::kNoBody, Route::kRunEnd},
      {"POST", "/api/v1/runs/*/cancel", CancelRun, Route::kSlow, Route::kText},
      {"POST", "/api/v1/runs/*/rerun", RerunRun, Route::kSlow, Route::kText},
      {"POST", "/api/v1/jobs/*/rerun", RerunJob, Route::kSlow, Route::kText},
      {"GET", "/api/v1/runs/*/artifacts", ListArtifacts},
      {"GET", "/api/v1/artifacts/*/zip", DownloadArtifact},
      KeepingToRepo(
          {"GET", "/api/v1/runners", [](Call& call) { return ListReply(call, "runners", call.engine.Runners()); }}),
      {"GET", "/runs/*", [](Call& call) { return TextReply(insight::TimingText(Measure(call), {})); }},
  });
}

}  // namespace weft::api
