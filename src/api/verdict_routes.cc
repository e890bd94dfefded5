// Triage, and what maintainers can say that bears on it.
#include <algorithm>

#include "api/routes.h"
#include "weft/base/text.h"

namespace weft::api {
namespace {

constexpr size_t kLongestRemark = 1000;

std::string Remark(const std::string& text, const char* name) {
  if (!Trim(text).empty() && text.size() <= kLongestRemark) return std::string(Trim(text));
  throw Error(Error::kInvalid, "'{}' takes from 1 to {} characters", name, kLongestRemark);
}

net::Response GetTriage(Call& call) {
  call.AllowOnly({"base", "wait", "fetch"});
  const bool fetches = call.pass.kind != Pass::kNone && (call.Text("fetch").empty() || call.Flag("fetch"));
  const std::string repo = call.Repo();
  std::string& sha = call.captures.at(2);
  sha = call.judge.Resolve(repo, sha, fetches);  // a wait stays with the commit that it began on
  if (!fetches) call.judge.Resolve(repo, call.Text("base"), false);
  const insight::Triage triage = call.judge.Assess(repo, sha, call.Text("base"), fetches && !call.pending);
  call.pending = triage.verdict == insight::Verdict::kPending;
  Json document = insight::TriageDocument(triage);
  const auto link = [&](Json& item) {
    if (!item["job_id"].is_null())
      item["log_url"] = fmt::format("{}/api/v1/jobs/{}/log", call.base_url, item["job_id"].dump());
  };
  for (Json& failure : document["failures"]) {
    link(failure);
    std::ranges::for_each(failure["evidence"], link);
  }
  return JsonReply(document);
}

net::Response GetFlaky(Call& call) {
  call.AllowOnly({"days", "per_page"});
  const std::string repo = call.Repo();
  const Time since = Now() - FromSeconds(static_cast<double>(call.Integer("days", 1).value_or(14)) * 86400);
  const auto limit = static_cast<int>(call.Window().limit);
  call.judge.CatchUp();
  const store::Reader reader = call.Read();
  return JsonReply(
      {{"jobs", reader.FlakyJobs(repo, since, limit)}, {"tests", reader.FlakySignatures(repo, since, limit)}});
}

net::Response GetCulprits(Call& call) {
  call.AllowOnly({"job", "branch", "per_page", "page"});
  if (call.pass.kind == Pass::kNone) throw Error(Error::kDenied, "this asks the remote, and so takes a token");
  return ListReply(call, "culprits", call.judge.Culprits(call.Repo(), call.Text("branch"), call.Text("job")));
}

net::Response OpenIncident(Call& call) {
  const auto told = call.Body<model::Incident>();
  model::Incident incident{0,        call.Repo(), Remark(told.title, "title"), told.blocking,
                           told.url, {},          call.caller->name,           Now()};
  if (!incident.url.empty() && !Remark(incident.url, "url").starts_with("https://") &&
      !incident.url.starts_with("http://"))
    throw Error(Error::kInvalid, "'url' must be a link that starts with https://");
  call.judge.Reconsider(incident.repo, [&](store::Writer& writer) { incident.id = writer.PutIncident(incident); });
  return JsonReply(incident, 201);
}

net::Response CloseIncident(Call& call) {
  const std::string repo = call.Repo();
  std::vector<model::Incident> all = call.Read().Incidents(repo, true);
  const auto incident = std::ranges::find(all, call.Id(2), &model::Incident::id);
  if (incident == all.end()) throw Error(Error::kNotFound, "{} has no incident {}", repo, call.Id(2));
  if (!incident->closed_at) incident->closed_at = Now();
  call.judge.Reconsider(repo, [&](store::Writer& writer) { writer.PutIncident(*incident); });
  return JsonReply(*incident);
}

// A job's id stands for that one leg, on every commit.
std::string MarkedJob(const Call& call, const std::string& job) {
  const auto id = ParseInteger(job);
  if (!id && job.find('/') == std::string::npos)
    throw Error(Error::kInvalid,
                "name the job by its id, or as WORKFLOW_FILE/JOB_ID such as ci.yml/test, and not as '{}'", job);
  if (!id) return job;
  const model::Job found = call.Read().Job(*id);
  if (call.Read().Run(found.run_id).repo != call.Repo()) throw Error(Error::kNotFound, "there is no job {}", *id);
  return found.identity;
}

net::Response AddMark(Call& call) {
  const auto told = call.Body<model::Mark>();
  const model::Mark mark{call.Repo(), MarkedJob(call, told.job), Remark(told.reason, "reason"), call.caller->name,
                         Now()};
  call.about = mark.job;
  call.judge.Reconsider(mark.repo, [&](store::Writer& writer) { writer.PutMark(mark); });
  return JsonReply(mark, 201);
}

net::Response RemoveMark(Call& call) {
  const std::string repo = call.Repo(), job = MarkedJob(call, call.Text("job"));
  call.judge.Reconsider(repo, [&](store::Writer& writer) {
    if (!writer.RemoveMark(repo, job)) throw Error(Error::kNotFound, "'{}' is not marked as unstable", job);
  });
  return {.status = 204};
}

Json PullDocument(const store::Pull& pull) {
  const expr::Value told = pull.document.empty() ? expr::Value() : expr::FromJson(ParseJson(pull.document));
  return {{"number", pull.number},
          {"title", told["title"].text()},
          {"author", told["user"]["login"].text()},
          {"url", told["html_url"].text()},
          {"open", pull.open},
          {"fork", pull.fork},
          {"head_sha", pull.head_sha},
          {"head_branch", pull.head_branch},
          {"base_branch", pull.base_branch},
          {"hold", pull.hold}};
}

net::Response ListPulls(Call& call) {
  const std::string repo = call.Repo();
  const store::Reader reader = call.Read();
  std::vector<store::Pull> open = reader.OpenPulls(repo);
  std::ranges::sort(open, std::greater(), &store::Pull::number);
  const store::Window window = call.Window();
  Json pulls = Json::array();
  for (int64_t i = window.offset; i < std::min(window.offset + window.limit, std::ssize(open)); ++i)
    pulls.push_back(PullDocument(reader.FindPull(repo, open[i].number).value()));
  return PageReply(call, "pulls", std::ssize(open), pulls);
}

net::Response GetPull(Call& call) {
  const std::optional<store::Pull> pull = call.Read().FindPull(call.Repo(), call.Id(2));
  if (!pull) throw Error(Error::kNotFound, "Weft has not seen a pull request {} of {}", call.Id(2), call.Repo());
  return JsonReply(PullDocument(*pull));
}

net::Response ApproveFork(Call& call) {
  call.about = call.Body<Json>().value("sha", "");
  call.forges.Approve(call.Repo(), call.Id(2), call.about);
  return MessageReply(202, "approved");
}

}  // namespace

Routes VerdictRoutes() {
  const auto list_incidents = [](Call& call) {
    return ListReply(call, "incidents", call.Read().Incidents(call.Repo(), call.Flag("all")));
  };
  Routes routes = ForUsers(
      {{"GET", "/commits/*/triage", GetTriage, Route::kRemote, Route::kNoBody, Route::kVerdict},
       {"GET", "/flaky", GetFlaky, Route::kSlow},
       {"GET", "/culprits", GetCulprits, Route::kRemote},
       {"GET", "/pulls", ListPulls},
       {"GET", "/pulls/*", GetPull},
       {"GET", "/incidents", list_incidents},
       {"GET", "/unstable", [](Call& call) { return ListReply(call, "marks", call.Read().Marks(call.Repo())); }}});
  routes.insert(routes.end(), {{"POST", "/incidents", OpenIncident, Route::kSlow, Route::kText},
                               {"POST", "/incidents/*/close", CloseIncident, Route::kSlow, Route::kText},
                               {"POST", "/unstable", AddMark, Route::kSlow, Route::kText},
                               {"DELETE", "/unstable", RemoveMark, Route::kSlow},
                               {"POST", "/pulls/*/approve", ApproveFork, Route::kSlow, Route::kText}});
  for (Route& route : routes) route.pattern.insert(0, "/api/v1/repos/*/*");
  return routes;
}

}  // namespace weft::api
