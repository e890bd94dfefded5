#include "store/sqlite.h"
#include "weft/store/reader.h"

namespace weft::store {
namespace {

using model::Conclusion;
using model::Status;

template <typename T>
T Required(std::optional<T> found, std::string_view what, int64_t id) {
  if (!found) throw Error(Error::kNotFound, "there is no {} {}", what, id);
  return std::move(*found);
}

// A job that ended without its runner's last word has steps that would otherwise seem to run for ever.
void CloseSteps(model::Job& job) {
  for (model::Step& step : job.steps) {
    if (step.status == Status::kInProgress) step.end_line = job.log_lines;
    if (job.status != Status::kCompleted || step.status == Status::kCompleted) continue;
    step.conclusion = step.started_at ? Conclusion::kCancelled : Conclusion::kSkipped;
    if (step.started_at) step.completed_at = std::max(step.started_at, job.completed_at);
    step.status = Status::kCompleted;
  }
}

std::vector<model::Job> ReadJobs(Statement rows) {
  std::vector<model::Job> jobs = rows.All<model::Job>();
  std::ranges::for_each(jobs, CloseSteps);
  return jobs;
}

std::vector<model::JobRecord> ReadJobRecords(Statement rows) {
  std::vector<model::JobRecord> records;
  while (rows.Step()) {
    model::JobRecord& record = records.emplace_back();
    rows.Read(record.place);
    rows.Read(record.latest);
    rows.Read(record.call);
    rows.Read(record.plan);
    rows.Read(record.state);
    rows.ReadFields(record.job);
    CloseSteps(record.job);
  }
  return records;
}

const std::string& JobColumns() {
  static const std::string kColumns = ColumnsOf<model::Job>("jobs.{0}");
  return kColumns;
}

// Each parameter is always mentioned, so that one list of values serves every form of the query.
std::string RunCondition(const RunFilter& filter) {
  const auto term = [](const std::string& value, const char* test, int number) {
    return value.empty() ? fmt::format("?{} = ''", number) : fmt::format(fmt::runtime(test), number);
  };
  const bool unfinished = filter.status == "queued" || filter.status == "in_progress";
  const bool by_repo = filter.head_sha.empty() && !unfinished;
  return fmt::format(
      "{} AND {} AND {} AND {} AND {} AND {} AND {} AND {}created_at BETWEEN ?8 AND ?9 - 1",
      term(filter.repo, by_repo ? "repo = ?{}" : "+repo = ?{}", 1), term(filter.head_sha, "head_sha = ?{}", 2),
      term(filter.head_branch, "head_branch = ?{}", 3), term(filter.event, "event = ?{}", 4),
      term(filter.status, unfinished ? "completed_at IS NULL AND status = ?{}" : "?{} IN (status, conclusion)", 5),
      term(filter.path, "path = ?{}", 6), term(filter.actor, "actor = ?{}", 7), by_repo ? "" : "+");
}

}  // namespace

model::Run Reader::Run(model::RunId id) const {
  static const std::string kSql = Select<model::Run>("runs WHERE id = ?");
  return Required(connection().Query(kSql, id).First<model::Run>(), "run", id);
}

Page<model::Run> Reader::Runs(const RunFilter& filter, Window window) const {
  static const std::string kColumns = ColumnsOf<model::Run>();
  const auto query = [&, from = " FROM runs WHERE " + RunCondition(filter)](const std::string& columns,
                                                                            const char* tail, auto... more) {
    return connection().Query("SELECT " + columns + from + tail, filter.repo, filter.head_sha, filter.head_branch,
                              filter.event, filter.status, filter.path, filter.actor, filter.created_from,
                              filter.created_before, more...);
  };
  return {query("count(*)", "").First<int64_t>().value(),
          query(kColumns, " ORDER BY created_at DESC, id DESC LIMIT ?10 OFFSET ?11", window.limit, window.offset)
              .All<model::Run>()};
}

std::optional<model::RunId> Reader::RunWithKey(const std::string& idempotency_key) const {
  return connection().Query("SELECT id FROM runs WHERE idempotency_key = ?", idempotency_key).First<int64_t>();
}

std::vector<model::RunId> Reader::UnfinishedRuns() const {
  return connection().Query("SELECT id FROM runs WHERE completed_at IS NULL ORDER BY id").All<int64_t>();
}

RunInternals Reader::Internals(model::RunId id) const {
  return Required(connection()
                      .Query("SELECT spec, state FROM runs JOIN run_specs ON run_id = id WHERE id = ?", id)
                      .First<RunInternals>(),
                  "run", id);
}

model::RunId Reader::LastRunId() const {
  return connection().Query("SELECT max(id) FROM runs").First<int64_t>().value();
}
model::JobId Reader::LastJobId() const {
  return connection().Query("SELECT max(id) FROM jobs").First<int64_t>().value();
}

int Reader::LastRunNumber(const std::optional<std::string>& repo, const std::string& path) const {
  return connection()
      .Query("SELECT max(run_number) FROM runs WHERE repo IS ? AND path = ?", repo, path)
      .First<int>()
      .value();
}

std::string Reader::WorkflowText(const std::string& digest) const {
  auto text = connection().Query("SELECT text FROM workflow_texts WHERE digest = ?", digest).First<std::string>();
  if (!text) throw Error(Error::kNotFound, "the workflow text {} is not stored", digest);
  return std::move(*text);
}

int64_t Reader::Revision(model::RunId id) const {
  return Required(connection().Query("SELECT revision FROM runs WHERE id = ?", id).First<int64_t>(), "run", id);
}

model::Job Reader::Job(model::JobId id) const {
  static const std::string kSql = "SELECT " + JobColumns() + " FROM jobs WHERE id = ? AND NOT call";
  model::Job job = Required(connection().Query(kSql, id).First<model::Job>(), "job", id);
  CloseSteps(job);
  return job;
}

Page<model::Job> Reader::Jobs(model::RunId run, Window window, bool all_attempts) const {
  const std::string from =
      fmt::format(" FROM jobs WHERE run_id = ? AND call = 0{}", all_attempts ? "" : " AND latest = 1");
  const std::string sql = "SELECT " + JobColumns() + from + " ORDER BY place, id LIMIT ? OFFSET ?";
  return {connection().Query("SELECT count(*)" + from, run).First<int64_t>().value(),
          ReadJobs(connection().Query(sql, run, window.limit, window.offset))};
}

Page<model::Job> Reader::JobsOfCommit(const std::string& repo, const std::string& sha, Window window) const {
  const std::string from =
      " FROM runs CROSS JOIN jobs ON run_id = runs.id WHERE +repo = ? AND head_sha = ? AND call = 0 AND latest = 1";
  const std::string sql = "SELECT " + JobColumns() + from + " ORDER BY runs.id, place LIMIT ? OFFSET ?";
  return {connection().Query("SELECT count(*)" + from, repo, sha).First<int64_t>().value(),
          ReadJobs(connection().Query(sql, repo, sha, window.limit, window.offset))};
}

std::vector<model::JobRecord> Reader::ChangedJobs(model::RunId run, int64_t revision) const {
  static const std::string kSql = "SELECT place, latest, call, '', '', " + JobColumns() +
                                  " FROM jobs INDEXED BY jobs_by_revision WHERE run_id = ? AND revision > ?";
  return ReadJobRecords(connection().Query(kSql, run, revision));
}

std::vector<model::JobRecord> Reader::JobRecords(model::RunId run) const {
  static const std::string kSql = "SELECT place, latest, call, plan, state, " +
                                  ColumnsOf<model::Job>("{0}", {"steps", "log_lines"}) +
                                  ", '', 0 FROM jobs WHERE run_id = ? AND latest = 1";
  return ReadJobRecords(connection().Query(kSql, run));
}

std::optional<model::LogChunk> Reader::LogChunkAt(model::JobId job, int64_t line) const {
  Statement row = connection().Query(
      "SELECT first_line, lines, times, frame FROM log_chunks WHERE job_id = ? AND first_line <= ? "
      "ORDER BY first_line DESC LIMIT 1",
      job, line);
  if (!row.Step()) return std::nullopt;
  model::LogChunk chunk;
  row.ReadFields(chunk);
  if (line >= chunk.first_line + chunk.lines) return std::nullopt;
  row.Read(chunk.frame);
  return chunk;
}

bool Reader::HasWholeLog(model::JobId job) const {
  return connection().Query("SELECT 1 FROM log_chunks WHERE job_id = ? AND first_line = 0", job).Step();
}

int64_t Reader::DatabaseBytes() const {
  return connection()
      .Query("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
      .First<int64_t>()
      .value();
}

int64_t Reader::LogBytes() const {
  return connection().Query("SELECT sum(length(frame) + length(times)) FROM log_chunks").First<int64_t>().value();
}

std::optional<StoredLog> Reader::NextLog(model::JobId after) const {
  return connection()
      .Query(
          "SELECT jobs.id, (SELECT sum(length(frame) + length(times)) FROM log_chunks WHERE job_id = jobs.id), "
          "ifnull(jobs.completed_at, jobs.created_at), runs.completed_at NOT NULL FROM jobs JOIN runs ON runs.id = "
          "run_id "
          "WHERE jobs.id = (SELECT min(job_id) FROM log_chunks WHERE job_id > ?)",
          after)
      .First<StoredLog>();
}

Notes Reader::NotesOf(model::JobId job) const {
  return connection()
      .Query("SELECT annotations, summary, tests FROM notes WHERE job_id = ?", job)
      .First<Notes>()
      .value_or(Notes());
}

}  // namespace weft::store
