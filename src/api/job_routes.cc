#include <algorithm>

#include "api/routes.h"
#include "weft/base/text.h"

namespace weft::api {
namespace {

net::Response JobsReply(Call& call, store::Page<model::Job> page) {
  return PageReply(call, "jobs", page.total, JobDocuments(call, std::move(page.items)));
}

net::Response ListJobsOfRun(Call& call) {
  const std::string filter = call.Text("filter");
  if (!filter.empty() && filter != "latest" && filter != "all") {
    throw Error(Error::kInvalid, "'filter' must be latest or all, not '{}'", filter);
  }
  store::Page<model::Job> page;
  {
    const store::Reader reader = call.Read();
    call.pending = reader.Run(call.Id()).status != model::Status::kCompleted;
    page = reader.Jobs(call.Id(), call.Window(), filter == "all");
  }
  return JobsReply(call, std::move(page));
}

net::Response ListJobsOfCommit(Call& call) {
  const std::string sha = ToLower(call.captures.at(2));
  if (sha.size() != 40) throw Error(Error::kInvalid, "'{}' is no commit id: give all 40 digits", sha);
  std::string repo = call.captures.at(0) + "/" + call.captures.at(1);
  store::Page<model::Job> page = call.Read().JobsOfCommit(repo, sha, call.Window());
  if (page.total == 0) call.Repo();  // a mistyped name is not the same as a commit without runs
  return JobsReply(call, std::move(page));
}

net::Response GetJob(Call& call) {
  std::vector<model::Job> job = {call.Read().Job(call.Id())};
  call.pending = job[0].status != model::Status::kCompleted;
  return JsonReply(JobDocuments(call, std::move(job))[0]);
}

net::Response ListAttempts(Call& call) {
  std::vector<model::Job> attempts;
  {
    const store::Reader reader = call.Read();
    for (const model::JobId id : reader.AttemptsAtLeg(reader.Job(call.Id()).id)) attempts.push_back(reader.Job(id));
  }
  return ListReply(call, "jobs", JobDocuments(call, std::move(attempts)));
}

store::Notes NotesOfJob(const Call& call) {
  const store::Reader reader = call.Read();
  return reader.NotesOf(reader.Job(call.Id()).id);
}

net::Response Reproduce(Call& call) {
  const protocol::Assignment assignment = call.engine.Reproduction(call.Id(), call.caller->repo.empty());
  Json document = assignment;
  document["workflow"] = assignment.workflow;
  return JsonReply(document, 201);
}

}  // namespace

Routes JobRoutes() {
  return ForUsers({
      {"GET", "/api/v1/runs/*/jobs", ListJobsOfRun, Route::kQuery, Route::kNoBody, Route::kRun},
      {"GET", "/api/v1/repos/*/*/commits/*/jobs", ListJobsOfCommit},
      {"GET", "/api/v1/jobs/*", GetJob, Route::kQuery, Route::kNoBody, Route::kJob},
      {"GET", "/api/v1/jobs/*/attempts", ListAttempts},
      {"GET", "/api/v1/jobs/*/findings",
       [](Call& call) { return ListReply(call, "findings", call.judge.FindingsOf(call.Id())); }},
      {"GET", "/api/v1/jobs/*/tests", [](Call& call) { return JsonReply(NotesOfJob(call).tests); }},
      {"POST", "/api/v1/jobs/*/reproduction", Reproduce, Route::kQuery, Route::kText},
      {"GET", "/api/v1/jobs/*/annotations",
       [](Call& call) { return ListReply(call, "annotations", NotesOfJob(call).annotations); }},
      {"GET", "/api/v1/jobs/*/summary",
       [](Call& call) { return TextReply(NotesOfJob(call).summary, "text/markdown"); }},
  });
}

}  // namespace weft::api
