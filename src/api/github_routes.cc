// As much of GitHub's REST API as `gh run` and `gh workflow` use.
#include <algorithm>
#include <set>

#include "api/log_archive.h"
#include "api/routes.h"
#include "api/workflows.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::api {
namespace {

std::string ActionsRoot(const Call& call) { return fmt::format("/api/v3/repos/{}/actions", call.Repo()); }

// The token's reach was checked against the path's repository, so the run has to be of that.
model::Run RunInRepo(const Call& call, model::RunId id, const char* noun = "run") {
  model::Run run = call.Read().Run(id);
  if (!EqualsIgnoreCase(run.repo.value_or(""), call.Repo()))
    throw Error(Error::kNotFound, "there is no {} {}", noun, call.Id(2));
  return run;
}

model::Job JobInRepo(const Call& call) {
  model::Job job = call.Read().Job(call.Id(2));
  RunInRepo(call, job.run_id, "job");
  return job;
}

// The run and its jobs: now, or as of the attempt that the path names.
std::pair<model::Run, std::vector<model::Job>> AttemptInPath(const Call& call) {
  model::Run run = RunInRepo(call, call.Id(2));
  const int64_t attempt = call.captures.size() > 3 ? call.Id(3) : run.run_attempt;
  if (attempt < 1 || attempt > run.run_attempt)
    throw Error(Error::kNotFound, "run {} has no attempt {}", run.id, attempt);
  std::vector<model::Job> jobs =
      call.Read().Jobs(run.id, {}, attempt < run.run_attempt || call.Text("filter") == "all").items;
  if (attempt == run.run_attempt) return {run, jobs};
  std::vector<model::Job> then;
  for (model::Job& job : jobs) {
    if (job.run_attempt > attempt) continue;
    if (!then.empty() && then.back().identity == job.identity) then.pop_back();
    then.push_back(std::move(job));
  }
  run.run_attempt = static_cast<int>(attempt);
  run.counts = {};
  bool failed = false;
  for (const model::Job& job : then) {
    ++run.counts.For(job);
    failed = failed || (model::IsFailure(job.conclusion) && !job.continue_on_error);
  }
  if (run.counts.completed() < run.counts.total()) return {run, then};
  run.status = model::Status::kCompleted;
  run.conclusion = failed                     ? model::Conclusion::kFailure
                   : run.counts.cancelled > 0 ? model::Conclusion::kCancelled
                                              : model::Conclusion::kSuccess;
  return {run, then};
}

// gh keeps a run's logs under this time in whole seconds, so each attempt's has to differ.
Time AttemptStart(const Call& call, const model::Run& run) {
  Time start = run.created_at;
  for (const model::Job& job :
       run.run_attempt > 1 ? call.Read().Jobs(run.id, {}, true).items : std::vector<model::Job>()) {
    if (job.run_attempt > 1 && job.run_attempt <= run.run_attempt) start = std::max(start, job.created_at);
  }
  return start + std::chrono::seconds(run.run_attempt - 1);
}

Json GitHubRun(const Call& call, const model::Run& run, const std::string& below = "") {
  Json document = RunDocument(call, run);
  const std::string url = fmt::format("{}{}/runs/{}{}", call.Origin(), ActionsRoot(call), run.id, below);
  const Time start = AttemptStart(call, run);
  document.update({{"path", ".github/workflows/" + run.path},
                   {"workflow_id", WorkflowId(*run.repo, run.path)},
                   {"actor", {{"login", run.actor}}},
                   {"run_started_at", start},
                   {"updated_at", std::max(start, run.completed_at.value_or(Now()))},
                   {"url", url},
                   {"jobs_url", url + "/jobs"},
                   {"logs_url", url + "/logs"}});
  return document;
}

// With what `weft import` reads.
Json GitHubJobs(const Call& call, const model::Run& run, std::vector<model::Job> jobs) {
  Json documents = JobDocuments(call, std::move(jobs));
  for (Json& job : documents) {
    if (job["started_at"].is_null()) job["started_at"] = job["completed_at"];  // or gh counts from the year 1
    job.update({{"html_url", fmt::format("{}/jobs/{}", call.base_url, job["id"].dump())},
                {"head_sha", run.head_sha},
                {"head_branch", run.head_branch},
                {"workflow_name", run.name}});
  }
  return documents;
}

std::set<std::string> WorkflowNames(const Call& call, const WorkflowFiles& files) {
  const std::vector<std::string> with_runs = call.Read().WorkflowsWithRuns(call.Repo());
  std::set<std::string> names(with_runs.begin(), with_runs.end());
  names.insert(files.names().begin(), files.names().end());
  return names;
}

std::string WorkflowInPath(const Call& call, const WorkflowFiles& files) {
  const std::string repo = call.Repo(), &wanted = call.captures.at(2);
  for (const std::string& name : WorkflowNames(call, files)) {
    if (name == wanted || WorkflowId(repo, name) == ParseInteger(wanted)) return name;
  }
  throw Error(Error::kNotFound, "{} has no workflow '{}'{}", repo, wanted, DidYouMean(wanted, files.names()));
}

Json GitHubWorkflow(const WorkflowFiles& files, const std::string& name) {
  Json described = files.Describe(name);
  described.update({{"path", ".github/workflows/" + name}, {"state", "active"}});
  return described;
}

// "2025-01-06", ">=2025-01-06T12:00:00Z" or "2025-01-01..2025-01-06", as GitHub's search takes them.
void ReadCreated(const std::string& text, store::RunFilter& filter) {
  const auto span = [](const std::string& moment) {
    if (moment == "*") return std::pair(Time::min(), Time::max());
    const bool is_day = moment.size() == 10;
    const Time start = ParseTime(is_day ? moment + "T00:00:00Z" : moment.size() == 19 ? moment + "Z" : moment);
    return std::pair(start, start + (is_day ? Duration(std::chrono::days(1)) : std::chrono::seconds(1)));
  };
  if (text.empty()) return;
  const std::string relation = text.substr(0, text.find_first_not_of("<=>")), rest = text.substr(relation.size());
  const size_t dots = rest.find("..");
  const Time from = span(rest.substr(0, dots)).first,
             before = span(rest.substr(dots == std::string::npos ? 0 : dots + 2)).second;
  if (!relation.starts_with('<')) filter.created_from = relation == ">" ? before : from;
  if (!relation.starts_with('>')) filter.created_before = relation == "<" ? from : before;
}

net::Response ListGitHubRuns(Call& call) {
  store::RunFilter filter{call.Repo(),         ToLower(call.Text("head_sha")),
                          call.Text("branch"), call.Text("event"),
                          call.Text("status"), "",
                          call.Text("actor")};
  if (call.captures.size() > 2) filter.path = WorkflowInPath(call, {call, filter.repo, "", false});
  ReadCreated(call.Text("created"), filter);
  const store::Page<model::Run> page = call.Read().Runs(filter, call.Window());
  Json runs = Json::array();
  for (const model::Run& run : page.items) runs.push_back(GitHubRun(call, run));
  return PageReply(call, "workflow_runs", page.total, runs);
}

net::Response GetGitHubRun(Call& call) {
  if (call.captures.size() == 3) return JsonReply(GitHubRun(call, RunInRepo(call, call.Id(2))));
  return JsonReply(GitHubRun(call, AttemptInPath(call).first, fmt::format("/attempts/{}", call.Id(3))));
}

net::Response ListGitHubJobs(Call& call) {
  if (call.captures.size() > 3) {
    auto [run, jobs] = AttemptInPath(call);
    return ListReply(call, "jobs", GitHubJobs(call, run, std::move(jobs)));
  }
  const model::Run run = RunInRepo(call, call.Id(2));
  store::Page<model::Job> page = call.Read().Jobs(run.id, call.Window(), call.Text("filter") == "all");
  return PageReply(call, "jobs", page.total, GitHubJobs(call, run, std::move(page.items)));
}

net::Response GetGitHubJob(Call& call) {
  const model::Job job = JobInRepo(call);
  return JsonReply(GitHubJobs(call, RunInRepo(call, job.run_id), {job})[0]);
}

net::Response GetRunLogs(Call& call) {
  const auto [run, jobs] = AttemptInPath(call);
  if (run.imported) throw Error(Error::kNotFound, "run {} was imported without its logs", run.id);
  return LogArchiveReply(call, jobs);
}

net::Response ListArtifactsOfRepo(Call& call) {
  const auto page = call.Read().ArtifactsOfRepo(call.Repo(), call.Text("name"), call.Window());
  return PageReply(call, "artifacts", page.total, ArtifactDocuments(call, page.items, ActionsRoot(call)));
}

net::Response GetWorkflowFile(Call& call) {
  const WorkflowFiles files(call, call.Repo(), call.Text("ref"), true);
  return JsonReply(
      {{"encoding", "base64"}, {"content", Base64(files.TextOfFile(Path(call.captures.at(2)).filename()))}});
}

net::Response GetGitHubArtifact(Call& call) {
  RunInRepo(call, call.Read().Artifact(call.Id(2)).artifact.run_id, "artifact");
  return ArtifactReply(call, call.Id(2));
}

Route CancelRoute(const char* path, bool force) {
  const auto cancel = [force](Call& call) {
    const model::Run run = RunInRepo(call, call.Id(2));
    if (run.conclusion) throw Error(Error::kConflict, "run {} has ended", run.id);
    call.engine.Cancel(run.id, force);
    return JsonReply(Json::object(), 202);
  };
  return {"POST", path, cancel, Route::kSlow, Route::kText};
}

Route RerunRoute(const std::string& path, bool failed_only) {
  const auto rerun = [failed_only, of_job = path.starts_with("/actions/jobs")](Call& call) {
    const bool debug = !call.request.body.empty() && expr::FromJson(call.Body<Json>())["enable_debug_logging"].Truthy();
    call.engine.Rerun({.run = of_job ? JobInRepo(call).run_id : RunInRepo(call, call.Id(2)).id,
                       .failed_only = failed_only,
                       .job = of_job ? std::optional(call.Id(2)) : std::nullopt,
                       .debug = debug});
    return JsonReply(Json::object(), 201);
  };
  return {"POST", path, rerun, Route::kSlow, Route::kText};
}

net::Response ListGitHubWorkflows(Call& call) {
  const WorkflowFiles files(call, call.Repo(), "", true);
  Json all = Json::array();
  for (const std::string& name : WorkflowNames(call, files)) all.push_back(GitHubWorkflow(files, name));
  return ListReply(call, "workflows", all);
}

net::Response GetGitHubWorkflow(Call& call) {
  const WorkflowFiles files(call, call.Repo(), "", !ParseInteger(call.captures.at(2)));
  return JsonReply(GitHubWorkflow(files, WorkflowInPath(call, files)));
}

net::Response DispatchForGitHub(Call& call) {
  const expr::Value wanted = expr::FromJson(call.Body<Json>());
  const WorkflowFiles files(call, call.Repo(), wanted["ref"].text(), true);
  const model::RunId id = files.Dispatch(call, WorkflowInPath(call, files), wanted["inputs"]);
  if (!wanted["return_run_details"].Truthy()) return {.status = 204};
  const Json run = GitHubRun(call, call.Read().Run(id));
  return JsonReply({{"workflow_run_id", id}, {"run_url", run["url"]}, {"html_url", run["html_url"]}});
}

net::Response AnswerGraphQl(Call& call) {
  const expr::Value request = expr::FromJson(call.Body<Json>());
  if (request["query"].text().find("defaultBranchRef") == std::string::npos)
    throw Error(Error::kNotFound, "the one GraphQL query that Weft answers is for a repository's default branch");
  call.captures = {request["variables"]["owner"].text(), request["variables"]["name"].text()};
  call.CheckRepo(call.captures[0] + "/" + call.captures[1]);
  const Json repository = {{"name", call.captures[1]},
                           {"owner", {{"login", call.captures[0]}}},
                           {"defaultBranchRef", {{"name", call.BranchOf(call.Repo(), "").name}}}};
  return JsonReply({{"data", {{"repository", repository}}}});
}

}  // namespace

Routes GitHubRoutes() {
  Routes routes = {{"GET", "/actions/runs", ListGitHubRuns},
                   {"GET", "/actions/runs/*/artifacts",
                    [](Call& call) { return ArtifactsReply(call, RunInRepo(call, call.Id(2)).id, ActionsRoot(call)); }},
                   {"GET", "/actions/artifacts", ListArtifactsOfRepo},
                   {"GET", "/actions/artifacts/*/zip", GetGitHubArtifact},
                   {"GET", "/actions/jobs/*", GetGitHubJob},
                   {"GET", "/actions/jobs/*/logs", [](Call& call) { return LogReply(call, JobInRepo(call).id, true); }},
                   {"GET", "/check-runs/*/annotations",
                    [](Call& call) { return JsonReply(call.Read().NotesOf(JobInRepo(call).id).annotations); }},
                   CancelRoute("/actions/runs/*/cancel", false),
                   CancelRoute("/actions/runs/*/force-cancel", true),
                   RerunRoute("/actions/runs/*/rerun", false),
                   RerunRoute("/actions/runs/*/rerun-failed-jobs", true),
                   RerunRoute("/actions/jobs/*/rerun", false),
                   {"GET", "/actions/workflows", ListGitHubWorkflows, Route::kRemote},
                   {"GET", "/actions/workflows/*", GetGitHubWorkflow, Route::kRemote},
                   {"GET", "/actions/workflows/*/runs", ListGitHubRuns, Route::kRemote},
                   {"POST", "/actions/workflows/*/dispatches", DispatchForGitHub, Route::kRemote, Route::kText}};
  for (const std::string run : {"/actions/runs/*", "/actions/runs/*/attempts/*"}) {
    routes.insert(routes.end(), {{"GET", run, GetGitHubRun},
                                 {"GET", run + "/jobs", ListGitHubJobs},
                                 {"GET", run + "/logs", GetRunLogs, Route::kSlow}});
  }
  for (Route& route : routes) route.pattern.insert(0, "/api/v3/repos/*/*");
  // From this version on, gh asks which run a dispatch has started.
  routes.push_back(KeepingToRepo({"GET", "/api/v3/meta", [](Call& /*call*/) {
                                    return JsonReply({{"installed_version", "3.21.0"}});
                                  }}));
  routes = ForUsers(std::move(routes));
  routes.push_back(OnlyReading(KeepingToRepo({"POST", "/api/graphql", AnswerGraphQl, Route::kQuery, Route::kText})));
  routes.back().role = model::Role::kRead;
  // The role `read` sees no source. Later versions of gh escape the path's slashes.
  for (const char* pattern : {"/api/v3/repos/*/*/contents/.github/workflows/*", "/api/v3/repos/*/*/contents/*"})
    routes.push_back({.method = "GET",
                      .pattern = pattern,
                      .handler = GetWorkflowFile,
                      .lane = Route::kRemote,
                      .role = model::Role::kSubmit});
  return routes;
}

}  // namespace weft::api
