#include <algorithm>

#include "api/routes.h"
#include "weft/base/text.h"

namespace weft::api {
namespace {

constexpr size_t kMostCachedRuns = 4096;

void CheckStatusFilter(const std::string& status) {
  std::vector<std::string> known;
  for (const std::string_view name : NamesOf(model::Status())) known.emplace_back(name);
  for (const std::string_view name : NamesOf(model::Conclusion())) known.emplace_back(name);
  if (status.empty() || std::ranges::find(known, status) != known.end()) return;
  throw Error(Error::kInvalid, "'status' must be {}, not '{}'", ListInWords(known, "or"), status);
}

net::Response ListRuns(Call& call) {
  CheckStatusFilter(call.Text("status"));
  const auto page = call.Read().Runs({call.WantedRepo(), ToLower(call.Text("head_sha")), call.Text("branch"),
                                      call.Text("event"), call.Text("status"), call.Text("path"), call.Text("actor")},
                                     call.Window());
  // A mistyped name is not the same as a repository without runs.
  if (page.total == 0 && !call.Text("repo").empty() && call.Read().Runs({call.Text("repo")}, {.limit = 0}).total == 0) {
    call.engine.sources().RegisteredName(call.Text("repo"));
  }
  std::vector<RunDocument> runs;
  runs.reserve(page.items.size());
  for (const model::Run& run : page.items) runs.emplace_back(call, run);
  return PageReply(call, "workflow_runs", page.total, runs);
}

net::Response ListChanges(Call& call) {
  const int64_t since = call.Integer("since").value_or(0);
  Changes changes;
  std::vector<model::Job> jobs;
  {
    const store::Reader reader = call.Read();
    const int64_t revision = reader.Revision(call.Id());
    const model::Run run = reader.Run(call.Id());
    call.pending = revision == since && run.status != model::Status::kCompleted;
    changes = {revision, {call, run}};
    for (model::JobRecord& record : reader.ChangedJobs(run.id, since)) {
      record.latest && !record.call ? jobs.push_back(std::move(record.job)) : changes.removed.push_back(record.job.id);
    }
  }
  changes.jobs = JobDocuments(call, std::move(jobs));
  return JsonReply(changes);
}

net::Response CancelRun(Call& call) {
  call.AllowOnly({"force"});
  call.engine.Cancel(call.Id(), call.Flag("force"));
  return CurrentRun(call, call.Id(), 202);
}

net::Response CancelJob(Call& call) {
  call.AllowOnly({"force"});
  call.engine.CancelJob(call.Id(), call.Flag("force"));
  return CurrentRun(call, call.Read().Job(call.Id()).run_id, 202);
}

net::Response RerunRun(Call& call) {
  call.AllowOnly({"failed", "debug"});
  call.engine.Rerun({.run = call.Id(), .failed_only = call.Flag("failed"), .debug = call.Flag("debug")});
  return CurrentRun(call, call.Id(), 202);
}

net::Response RerunJob(Call& call) {
  call.AllowOnly({"debug"});
  const model::RunId run = call.Read().Job(call.Id()).run_id;
  call.engine.Rerun({.run = run, .job = call.Id(), .debug = call.Flag("debug")});
  return CurrentRun(call, run, 202);
}

}  // namespace

net::Response CurrentRun(const Call& call, model::RunId id, int status) {
  const model::Run run = call.Read().Run(id);
  return JsonReply(RunDocument(call, run), status);
}

net::Response ArtifactsReply(const Call& call, model::RunId run, const std::string& api_root) {
  const store::Reader reader = call.Read();
  return ListReply(call, "artifacts", ArtifactDocuments(call, reader.Artifacts(reader.Run(run).id), api_root));
}

net::Response ArtifactReply(const Call& call, int64_t id) {
  const store::StoredArtifact stored = call.Read().Artifact(id);
  return FileReply(call.engine.store().PathOf(stored.file), "application/zip", stored.artifact.name + ".zip");
}

net::Response RunCache::Get(Call& call) {
  const model::RunId id = call.Id();
  auto found = entries_.find(id);
  // An estimate also changes with other runs, and with time.
  if (found == entries_.end() ||
      (!found->second.completed && Now() - found->second.made_at > std::chrono::seconds(10))) {
    const model::Run run = call.Read().Run(id);
    net::Response fresh = JsonReply(RunDocument(call, run));
    Tag(fresh);
    if (entries_.size() >= kMostCachedRuns) entries_.clear();
    found =
        entries_.insert_or_assign(id, Entry{fresh.headers, fresh.body, run.status == model::Status::kCompleted, Now()})
            .first;
  }
  call.pending = !found->second.completed;
  return {.headers = found->second.headers, .body = found->second.body};
}

Routes RunRoutes(RunCache& cache) {
  return ForUsers({
      {"GET", "/api/v1/runs/*", [&cache](Call& call) { return cache.Get(call); }, Route::kLoop, Route::kNoBody,
       Route::kRunEnd},
      KeepingToRepo({"GET", "/api/v1/runs", ListRuns}),
      {"GET", "/api/v1/runs/*/changes", ListChanges, Route::kQuery, Route::kNoBody, Route::kRun},
      {"POST", "/api/v1/runs/*/cancel", CancelRun, Route::kSlow, Route::kText},
      {"POST", "/api/v1/runs/*/rerun", RerunRun, Route::kSlow, Route::kText},
      {"POST", "/api/v1/jobs/*/cancel", CancelJob, Route::kSlow, Route::kText},
      {"POST", "/api/v1/jobs/*/rerun", RerunJob, Route::kSlow, Route::kText},
      {"GET", "/api/v1/runs/*/artifacts", [](Call& call) { return ArtifactsReply(call, call.Id(), "/api/v1"); }},
      {"GET", "/api/v1/artifacts/*/zip", [](Call& call) { return ArtifactReply(call, call.Id()); }},
  });
}

}  // namespace weft::api
