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

struct LineRange {
  int64_t from = 0;
  int64_t to = 0;
};

LineRange WantedLines(const Call& call, const model::Job& job) {
  LineRange range{0, job.log_lines};
  if (const auto number = call.Integer("step", 1)) {
    const auto step = std::ranges::find(job.steps, *number, &model::Step::number);
    if (step == job.steps.end()) throw Error(Error::kNotFound, "job {} has no step {}", job.id, *number);
    range = {step->first_line, std::min(step->end_line, job.log_lines)};
  }
  range.from =
      std::max({range.from, call.Integer("from").value_or(0), range.to - call.Integer("tail").value_or(range.to)});
  range.from = std::min(range.from, range.to);
  return range;
}

net::Response GetLog(Call& call) {
  const model::Job job = call.Read().Job(call.Id());
  if (job.log_lines > 0 && !call.Read().HasWholeLog(job.id)) {
    return MessageReply(410, fmt::format("the log of job {} has expired ('log_days', 'logs_gb')", job.id));
  }
  const LineRange range = WantedLines(call, job);
  const bool timestamps = call.Flag("timestamps");
  call.pending = range.from == range.to && job.status != model::Status::kCompleted;
  net::Response response = TextReply("");
  response.headers.insert(response.headers.end(),
                          {{"ETag", fmt::format("\"{}-{}-{}\"", job.id, range.to, NameOf(job.status))},
                           {"Weft-Next-Line", std::to_string(range.to)},
                           {"Weft-Job-Status", std::string(NameOf(job.status))}});
  // A chunk at a time, each in a transaction of its own: a slow client holds neither memory nor the database.
  response.pieces = [&store = call.engine.store(), id = job.id, rest = range, timestamps]() mutable {
    if (rest.from >= rest.to) return std::string();
    const model::LogChunk chunk = store.Read().LogChunkAt(id, rest.from).value();
    return chunk.Text(std::exchange(rest.from, chunk.first_line + chunk.lines), rest.to, timestamps);
  };
  return response;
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

Json JobDocuments(const Call& call, std::vector<model::Job> jobs) {
  const std::vector<std::optional<Time>> ends = call.engine.Explain(jobs);
  Json documents = jobs;
  for (size_t i = 0; i < ends.size(); ++i) documents[i]["estimated_completed_at"] = ends[i];
  return documents;
}

Routes JobRoutes() {
  return ForUsers({
      {"GET", "/api/v1/runs/*/jobs", ListJobsOfRun, Route::kQuery, Route::kNoBody, Route::kRun},
      {"GET", "/api/v1/repos/*/*/commits/*/jobs", ListJobsOfCommit},
      {"GET", "/api/v1/jobs/*", GetJob, Route::kQuery, Route::kNoBody, Route::kJob},
      {"GET", "/api/v1/jobs/*/log", GetLog, Route::kQuery, Route::kNoBody, Route::kJob},
      {"POST", "/api/v1/jobs/*/reproduction", Reproduce, Route::kQuery, Route::kText},
      {"GET", "/api/v1/jobs/*/annotations",
       [](Call& call) { return ListReply(call, "annotations", NotesOfJob(call).annotations); }},
      {"GET", "/api/v1/jobs/*/summary",
       [](Call& call) { return TextReply(NotesOfJob(call).summary, "text/markdown"); }},
  });
}

}  // namespace weft::api
