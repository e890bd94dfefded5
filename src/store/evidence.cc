// Reading and writing what verdicts rest on.
#include "store/sqlite.h"
#include "weft/store/writer.h"

namespace weft::store {

std::vector<UnjudgedRun> Reader::UnjudgedRuns() const {
  return connection()
      .Query("SELECT id, unjudged FROM runs INDEXED BY unjudged_runs WHERE unjudged > 0")
      .All<UnjudgedRun>();
}

std::vector<model::Run> Reader::RunsOfCommit(const std::string& repo, const std::string& sha) const {
  static const std::string kSql =
      Select<model::Run>("runs WHERE head_sha = ? AND +repo = ? AND NOT ad_hoc ORDER BY id");
  return connection().Query(kSql, sha, repo).All<model::Run>();
}

std::vector<model::Result> Reader::Results(model::RunId run) const {
  static const std::string kSql =
      Select<model::Result>("jobs WHERE run_id = ? AND call = 0 AND latest = 1 ORDER BY place");
  return connection().Query(kSql, run).All<model::Result>();
}

std::vector<Attempt> Reader::Attempts(model::RunId run) const {
  return connection()
      .Query(
          "SELECT id, identity, conclusion = 'success' FROM jobs "
          "WHERE run_id = ? AND call = 0 AND conclusion IN ('success', 'failure', 'timed_out')",
          run)
      .All<Attempt>();
}

std::vector<model::JobId> Reader::UndiagnosedJobs(model::RunId run) const {
  return connection()
      .Query(
          "SELECT id FROM jobs INDEXED BY failed_jobs WHERE run_id = ? AND conclusion IN ('failure', 'timed_out') "
          "AND NOT EXISTS (SELECT 1 FROM diagnoses WHERE job_id = id) AND NOT call",
          run)
      .All<model::JobId>();
}

std::optional<model::Diagnosis> Reader::DiagnosisOf(model::JobId job) const {
  static const std::string kFindings = Select<model::Finding>("findings WHERE job_id = ? ORDER BY rowid");
  Statement row = connection().Query("SELECT gave_verdict, rules FROM diagnoses WHERE job_id = ?", job);
  if (!row.Step()) return std::nullopt;
  model::Diagnosis diagnosis{.findings = connection().Query(kFindings, job).All<model::Finding>()};
  row.Read(diagnosis.gave_verdict);
  row.Read(diagnosis.rules);
  return diagnosis;
}

std::vector<Attempt> Reader::UnflippedFailures(const model::Run& run) const {
  return connection()
      .Query(
          "SELECT job_id, diagnoses.identity, 0 FROM diagnoses CROSS JOIN jobs ON jobs.id = job_id CROSS JOIN runs ON "
          "runs.id = run_id "
          "WHERE sha = ? AND passed_job IS NULL AND diagnoses.repo = ? AND diagnoses.base_sha = ? AND event = ? AND "
          "imported = ? AND gave_verdict",
          run.head_sha, run.repo, run.base_sha.value_or(""), run.event, run.imported)
      .All<Attempt>();
}

std::vector<model::Flip> Reader::FlipsOf(const std::string& repo, const std::string& signature, Time since) const {
  static const std::string kSql = Select<model::Flip>(
      "findings CROSS JOIN diagnoses USING (job_id) "
      "WHERE signature = ? AND flipped_at >= ? AND repo = ? AND base_sha = '' ORDER BY flipped_at DESC");
  return connection().Query(kSql, signature, since, repo).All<model::Flip>();
}

std::vector<model::Flakiness> Reader::FlakyJobs(const std::string& repo, Time since, int limit) const {
  return connection()
      .Query(
          "SELECT name, count(*), count(DISTINCT sha), max(job_id), completed_at FROM diagnoses WHERE repo = ? "
          "AND completed_at >= ? AND passed_job NOT NULL GROUP BY identity ORDER BY 2 DESC, 4 DESC LIMIT ?",
          repo, since, limit)
      .All<model::Flakiness>();
}

std::vector<model::Flakiness> Reader::FlakySignatures(const std::string& repo, Time since, int limit) const {
  return connection()
      .Query(
          "SELECT signature, count(*), count(DISTINCT sha), max(job_id), completed_at "
          "FROM diagnoses CROSS JOIN findings USING (job_id) WHERE repo = ? AND completed_at >= ? "
          "AND passed_job NOT NULL AND NOT generic AND NOT minor GROUP BY signature ORDER BY 2 DESC, 4 DESC LIMIT ?",
          repo, since, limit)
      .All<model::Flakiness>();
}

std::vector<model::Incident> Reader::Incidents(const std::string& repo, bool closed_too) const {
  static const std::string kSql =
      Select<model::Incident>("incidents WHERE repo = ? AND (closed_at IS NULL OR ?) ORDER BY id");
  return connection().Query(kSql, repo, closed_too).All<model::Incident>();
}

std::vector<model::Mark> Reader::Marks(const std::string& repo) const {
  static const std::string kSql = Select<model::Mark>("marks WHERE repo = ?");
  return connection().Query(kSql, repo).All<model::Mark>();
}

void Writer::MarkJudged(const UnjudgedRun& run) {
  connection().Execute("UPDATE runs SET unjudged = unjudged - ? WHERE id = ?", run.unjudged, run.id);
}

void Writer::PutDiagnosis(model::JobId job, const model::Diagnosis& diagnosis) {
  connection().Execute(
      "INSERT INTO diagnoses SELECT jobs.id, repo, head_sha, ifnull(base_sha, ''), identity, jobs.name, "
      "jobs.completed_at, ?, ?, NULL FROM jobs JOIN runs ON runs.id = run_id WHERE jobs.id = ? "
      "ON CONFLICT DO UPDATE SET rules = excluded.rules",
      diagnosis.gave_verdict, diagnosis.rules, job);
  connection().Execute("DELETE FROM findings WHERE job_id = ?", job);
  for (const model::Finding& finding : diagnosis.findings) {
    connection().Execute(
        "INSERT INTO findings SELECT job_id, ?, ?, ?, ?, ?, iif(passed_job, completed_at, NULL) FROM diagnoses WHERE "
        "job_id = ?",
        Fields{finding}, job);
  }
}

void Writer::MarkFlip(model::JobId failed, model::JobId passed) {
  connection().Execute("UPDATE diagnoses SET passed_job = ? WHERE job_id = ?", passed, failed);
  connection().Execute(
      "UPDATE findings SET flipped_at = (SELECT completed_at FROM diagnoses WHERE job_id = ?1) WHERE job_id = ?1",
      failed);
}

int64_t Writer::PutIncident(const model::Incident& incident) {
  connection().Execute("DELETE FROM incidents WHERE id = ?", incident.id);
  connection().Execute(InsertNumbered<model::Incident>("incidents", "", ""), Fields{incident});
  return connection().LastRowId();
}

void Writer::PutMark(const model::Mark& mark) {
  connection().Execute(Insert<model::Mark>("REPLACE", "marks"), Fields{mark});
}

bool Writer::RemoveMark(const std::string& repo, const std::string& job) {
  return connection().Execute("DELETE FROM marks WHERE repo = ? AND job = ?", repo, job) > 0;
}

}  // namespace weft::store
