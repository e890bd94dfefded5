#include "weft/store/writer.h"

#include "store/sqlite.h"

namespace weft::store {

void Writer::AddRun(const model::Run& run, const std::string& spec, const std::string& idempotency_key) {
  static const std::string kSql = InsertNumbered<model::Run>("runs", ", idempotency_key", ", nullif(?, '')");
  connection().Execute(kSql, Fields{run}, idempotency_key);
  connection().Execute("INSERT INTO run_specs VALUES (?, ?)", run.id, spec);
}

void Writer::AddWorkflowText(const std::string& digest, const std::string& text) {
  connection().Execute("INSERT OR IGNORE INTO workflow_texts VALUES (?, ?)", digest, text);
}

void Writer::UpdateRun(const model::Run& run, const std::string& state) {
  connection().Execute(
      "UPDATE runs SET run_attempt = ?, status = ?, conclusion = ?, reason = ?, counts = ?, "
      "completed_at = ?, state = ?, revision = revision + 1, unjudged = unjudged + (NOT (ad_hoc OR imported)) WHERE id "
      "= ?",
      run.run_attempt, run.status, run.conclusion, run.reason, run.counts, run.completed_at, state, run.id);
}

void Writer::AbandonRun(model::RunId id, const std::string& reason, Time now) {
  model::Run run = Run(id);
  run.counts.failure += std::exchange(run.counts.queued, 0) + std::exchange(run.counts.in_progress, 0);
  run.status = model::Status::kCompleted;
  run.conclusion = model::Conclusion::kFailure;
  run.reason = reason;
  run.completed_at = now;
  UpdateRun(run, Internals(id).state);
  connection().Execute(
      "UPDATE jobs SET status = ?, conclusion = ?, reason = ?, completed_at = ?, revision = ? "
      "WHERE run_id = ? AND completed_at IS NULL",
      run.status, run.conclusion, reason, now, Revision(id), id);
}

void Writer::PutJob(const model::JobRecord& record) {
  static const std::string kSql = fmt::format(
      "INSERT INTO jobs ({}, place, latest, call, plan, state, runner_token, revision) "
      "VALUES ({}, ?, ?, ?, ?, ?, ?, (SELECT revision FROM runs WHERE id = ?2)) "
      "ON CONFLICT (id) DO UPDATE SET {}, latest = excluded.latest, call = excluded.call, plan = excluded.plan, "
      "state = excluded.state, runner_token = excluded.runner_token, revision = excluded.revision",
      ColumnsOf<model::Job>(), ColumnsOf<model::Job>("?"),
      ColumnsOf<model::Job>("{0} = excluded.{0}", {"id", "run_id", "steps", "log_lines"}));
  connection().Execute(kSql, Fields{record.job}, record.place, record.latest, record.call, record.plan, record.state,
                       record.runner_token);
}

void Writer::MoveJob(const model::JobRecord& record) {
  const model::Job& job = record.job;
  connection().Execute(
      "UPDATE jobs SET status = ?, conclusion = ?, reason = ?, runner_name = ?, gpus = ?, waited_for = ?, ready_at = "
      "?, "
      "started_at = ?, completed_at = ?, state = ?, runner_token = ?, revision = (SELECT revision FROM runs WHERE id = "
      "?) WHERE id = ?",
      job.status, job.conclusion, job.reason, job.runner_name, job.gpus, job.waited_for, job.ready_at, job.started_at,
      job.completed_at, record.state, record.runner_token, job.run_id, job.id);
}

void Writer::SetDrained(const std::string& runner, bool drained) {
  connection().Execute(
      drained ? "INSERT OR IGNORE INTO drained_runners VALUES (?)" : "DELETE FROM drained_runners WHERE name = ?",
      runner);
}

void Writer::SetSteps(model::JobId job, const std::vector<model::Step>& steps) {
  connection().Execute("UPDATE jobs SET steps = ? WHERE id = ?", steps, job);
}

void Writer::AddLogChunk(model::JobId job, const model::LogChunk& chunk) {
  connection().Execute("INSERT OR IGNORE INTO log_chunks VALUES (?, ?, ?, ?, ?)", job, Fields{chunk},
                       Blob{chunk.frame});
  connection().Execute("UPDATE jobs SET log_lines = max(log_lines, ?) WHERE id = ?", chunk.first_line + chunk.lines,
                       job);
}

bool Writer::RemoveSomeOfLog(model::JobId job) {
  return connection().Execute(
             "DELETE FROM log_chunks WHERE rowid IN (SELECT rowid FROM log_chunks WHERE job_id = ? ORDER BY first_line "
             "LIMIT 16)",
             job) > 0;
}

bool Writer::Shrink() {
  connection().RunScript("PRAGMA incremental_vacuum(2048)");
  return connection().Query("PRAGMA freelist_count").First<int64_t>() > 0;
}

void Writer::SetNotes(model::JobId job, const Notes& notes) {
  connection().Execute("REPLACE INTO notes VALUES (?, ?, ?, ?)", job, Fields{notes});
}

std::optional<model::RunId> Writer::Revise(model::JobId job, const std::string& runner, const std::string& token) {
  const auto run =
      connection()
          .Query("SELECT run_id FROM jobs WHERE id = ? AND runner_name = ? AND runner_token = ?", job, runner, token)
          .First<int64_t>();
  if (!run) return std::nullopt;
  connection().Execute("UPDATE runs SET revision = revision + 1 WHERE id = ?", run);
  connection().Execute("UPDATE jobs SET revision = (SELECT revision FROM runs WHERE id = ?) WHERE id = ?", run, job);
  return run;
}

int64_t Writer::AddArtifact(const StoredArtifact& stored) {
  connection().Execute(InsertNumbered<model::Artifact>("artifacts", ", file", ", ?"), Fields{stored.artifact},
                       stored.file);
  return connection().LastRowId();
}

int64_t Writer::AddCache(const Cache& cache) {
  connection().Execute(InsertNumbered<Cache>("caches", "", ""), Fields{cache});
  return connection().LastRowId();
}

void Writer::RemoveArtifact(int64_t id) { connection().Execute("DELETE FROM artifacts WHERE id = ?", id); }
void Writer::RemoveCache(int64_t id) { connection().Execute("DELETE FROM caches WHERE id = ?", id); }

void Writer::TouchCache(int64_t id, Time time) {
  connection().Execute("UPDATE caches SET last_accessed_at = ? WHERE id = ?", time, id);
}

bool Writer::IsLatestAttempt(model::JobId job) const {
  return connection().Query("SELECT 1 FROM jobs WHERE id = ? AND latest", job).Step();
}

void Writer::PutRepository(const Repository& repository) {
  connection().Execute(Insert<Repository>("REPLACE", "repositories"), Fields{repository});
}

void Writer::PutVariable(const Variable& variable) {
  connection().Execute(Insert<Variable>("REPLACE", "variables"), Fields{variable});
}

bool Writer::RemoveVariable(const Variable& variable) {
  return connection().Execute("DELETE FROM variables WHERE repo = ? AND environment = ? AND secret = ? AND name = ?",
                              variable.repo, variable.environment, variable.secret, variable.name) > 0;
}

void Writer::AddPin(const Pin& pin) { connection().Execute(Insert<Pin>("INSERT OR IGNORE", "pins"), Fields{pin}); }

void Writer::PutToken(const StoredToken& stored) {
  connection().Execute("REPLACE INTO tokens VALUES (?, ?, ?, ?, ?)", Fields{stored.token}, stored.hash);
}

void Writer::RemoveToken(const std::string& name) { connection().Execute("DELETE FROM tokens WHERE name = ?", name); }

void Writer::PutAuditEntry(const model::AuditEntry& entry) {
  static const std::string kSql = Insert<model::AuditEntry>("REPLACE", "audit");
  connection().Execute(kSql, Fields{entry});
}

void Writer::RemoveAuditBefore(Time time) { connection().Execute("DELETE FROM audit WHERE created_at < ?", time); }

}  // namespace weft::store
