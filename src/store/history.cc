// Reading and writing what the views of history rest on.
#include <algorithm>
#include <unordered_set>

#include "store/sqlite.h"
#include "weft/base/crypto.h"
#include "weft/store/writer.h"

namespace weft::store {
namespace {

constexpr const char* kOnBranch = "NOT ad_hoc AND (base_branch IS NULL OR (?3 AND base_branch != head_branch))";
constexpr const char* kOfConfiguration = "benchmark = ? AND mode = ? AND dtype = ? AND device = ?";

std::vector<std::string> FirstDistinct(Statement rows, int64_t most) {
  std::vector<std::string> values;
  std::unordered_set<std::string> seen;
  for (std::string value; std::ssize(values) < most && rows.Step();) {
    rows.Read(value);
    if (seen.insert(value).second) values.push_back(value);
  }
  return values;
}

std::string AddLayout(Connection& connection, const Packing& packing) {
  std::string digest = packing.Digest();
  connection.Execute("INSERT OR IGNORE INTO layouts VALUES (?, ?)", digest, packing.names);
  return digest;
}

}  // namespace

std::string Packing::Digest() const { return Hex(Sha256(names)).substr(0, 32); }

std::vector<std::string> Reader::RepositoriesWithRuns() const {
  return connection().Query("SELECT DISTINCT repo FROM runs WHERE repo NOT NULL").All<std::string>();
}

std::vector<std::string> Reader::WorkflowsWithRuns(const std::string& repo) const {
  return connection().Query("SELECT DISTINCT path FROM runs WHERE repo = ?", repo).All<std::string>();
}

std::vector<BranchHead> Reader::Branches(const std::string& repo) const {
  return connection()
      .Query(
          "SELECT head_branch, max(created_at) FROM runs WHERE repo = ? AND head_branch NOT NULL "
          "GROUP BY head_branch ORDER BY 2 DESC",
          repo)
      .All<BranchHead>();
}

std::vector<std::string> Reader::CommitsOf(const Branch& branch, int64_t most) const {
  static const std::string kSql = fmt::format(
      "SELECT head_sha FROM runs INDEXED BY runs_by_branch WHERE repo = ? AND head_branch = ? AND {} "
      "ORDER BY created_at DESC, id DESC",
      kOnBranch);
  return FirstDistinct(connection().Query(kSql, branch.repo, branch.name, branch.with_pulls), most);
}

std::vector<RunHead> Reader::RunsOn(const Branch& branch, const std::string& sha, int most) const {
  static const std::string kSql = Select<RunHead>(
      fmt::format("runs INDEXED BY runs_by_commit WHERE repo = ? AND head_branch = ? AND {} AND head_sha = ?4 "
                  "ORDER BY created_at DESC, id DESC LIMIT ?5",
                  kOnBranch));
  return connection().Query(kSql, branch.repo, branch.name, branch.with_pulls, sha, most).All<RunHead>();
}

std::optional<model::Conclusion> Reader::LastVerdictOn(const Branch& branch, const std::string& path) const {
  static const std::string kSql = fmt::format(
      "SELECT conclusion FROM runs INDEXED BY runs_by_path WHERE repo = ? AND head_branch = ? AND {} AND path = ?4 "
      "AND NOT imported AND conclusion IN ('success', 'failure') ORDER BY created_at DESC, id DESC LIMIT 1",
      kOnBranch);
  return connection().Query(kSql, branch.repo, branch.name, branch.with_pulls, path).First<model::Conclusion>();
}

std::vector<model::RunId> Reader::RunsActiveSince(const std::string& repo, Time time) const {
  return connection()
      .Query(
          "SELECT id FROM runs WHERE completed_at >= ?2 AND (?1 = '' OR +repo = ?1) UNION ALL "
          "SELECT id FROM runs WHERE completed_at IS NULL AND (?1 = '' OR +repo = ?1)",
          repo, time)
      .All<model::RunId>();
}

std::vector<JobBrief> Reader::JobBriefs(model::RunId run) const {
  static const std::string kSql = Select<JobBrief>("jobs WHERE run_id = ? AND call = 0 ORDER BY place, id");
  return connection().Query(kSql, run).All<JobBrief>();
}

std::optional<Packed> Reader::SummaryOf(model::RunId run) const {
  return connection()
      .Query(
          "SELECT layout, numbers FROM summaries WHERE run_id = ?1 AND revision = (SELECT revision FROM runs WHERE id "
          "= ?1)",
          run)
      .First<Packed>();
}

std::string Reader::LayoutNames(const std::string& digest) const {
  return connection().Query("SELECT names FROM layouts WHERE digest = ?", digest).First<std::string>().value();
}

std::vector<model::JobId> Reader::AttemptsAtLeg(model::JobId job) const {
  return connection()
      .Query(
          "SELECT other.id FROM jobs AS one CROSS JOIN jobs AS other WHERE one.id = ? AND other.run_id = one.run_id "
          "AND other.call = 0 AND other.latest IN (0, 1) AND other.place = one.place AND other.identity = one.identity "
          "ORDER BY other.run_attempt, other.id",
          job)
      .All<model::JobId>();
}

std::vector<int64_t> Reader::GitHubIds(model::RunId run) const {
  return connection().Query("SELECT github_id FROM jobs WHERE run_id = ?", run).All<int64_t>();
}

std::vector<Backlog> Reader::Backlogs() const {
  return connection()
      .Query(
          "SELECT labels, sum(started_at IS NULL), count(started_at), min(iif(started_at, NULL, ready_at)) "
          "FROM runs INDEXED BY unfinished_runs CROSS JOIN jobs ON run_id = runs.id WHERE runs.completed_at IS NULL "
          "AND call = 0 AND latest = 1 AND jobs.completed_at IS NULL AND ready_at NOT NULL GROUP BY labels")
      .All<Backlog>();
}

std::vector<std::pair<Configuration, Time>> Reader::Configurations(const std::string& repo) const {
  std::vector<std::pair<Configuration, Time>> all;
  for (Statement rows = connection().Query("SELECT benchmark, mode, dtype, device, max(created_at) FROM measurements "
                                           "WHERE repo = ? GROUP BY 1, 2, 3, 4",
                                           repo);
       rows.Step();) {
    rows.ReadFields(all.emplace_back().first);
    rows.Read(all.back().second);
  }
  return all;
}

std::vector<std::string> Reader::MeasuredCommits(const std::string& repo, const Configuration& configuration,
                                                 const std::string& branch, Time until, int64_t most) const {
  static const std::string kSql = fmt::format(
      "SELECT sha FROM measurements WHERE repo = ? AND {} AND branch = ? AND created_at <= ? ORDER BY created_at DESC",
      kOfConfiguration);
  return FirstDistinct(connection().Query(kSql, repo, Fields{configuration}, branch, until), most);
}

std::vector<std::string> Reader::MeasuredCommitsLike(const std::string& repo, const std::string& prefix) const {
  return connection()
      .Query("SELECT DISTINCT sha FROM measurements WHERE sha >= ?1 AND sha < ?1 || 'g' AND +repo = ?2 LIMIT 2", prefix,
             repo)
      .All<std::string>();
}

std::vector<Measurement> Reader::Measurements(const std::string& repo, const Configuration& configuration,
                                              const std::string& sha) const {
  static const std::string kSql = fmt::format(
      "SELECT job_id, branch, measurements.created_at, display_title, layout, numbers "
      "FROM measurements INDEXED BY measurements_by_commit CROSS JOIN jobs ON jobs.id = job_id CROSS JOIN runs ON "
      "runs.id = run_id WHERE measurements.repo = ? AND {} AND sha = ? AND latest ORDER BY job_id DESC, file",
      kOfConfiguration);
  std::vector<Measurement> all;
  for (Statement rows = connection().Query(kSql, repo, Fields{configuration}, sha); rows.Step();) {
    Measurement& one = all.emplace_back();
    rows.Read(one.job_id);
    rows.Read(one.branch);
    rows.Read(one.created_at);
    rows.Read(one.title);
    rows.ReadFields(one.packed);
  }
  return all;
}

void Writer::AddImportedJob(const model::JobRecord& record, int64_t github_id, const std::string& steps) {
  PutJob(record);
  connection().Execute("UPDATE jobs SET github_id = ?, steps = ? WHERE id = ?", github_id, steps, record.job.id);
}

void Writer::MarkReplaced(model::JobId job) { connection().Execute("UPDATE jobs SET latest = 0 WHERE id = ?", job); }

void Writer::PutSummary(model::RunId run, const Packing& packing) {
  connection().Execute("REPLACE INTO summaries SELECT id, revision, ?, ? FROM runs WHERE id = ?",
                       AddLayout(connection(), packing), Blob{packing.numbers}, run);
}

void Writer::PutMeasurement(model::JobId job, const std::string& file, const Configuration& configuration,
                            const std::string& branch, const Packing& packing) {
  connection().Execute(
      "REPLACE INTO measurements SELECT jobs.id, ?, repo, ?, ?, ?, ?, ?, head_sha, runs.created_at, ?, ? "
      "FROM jobs JOIN runs ON runs.id = run_id WHERE jobs.id = ?",
      file, Fields{configuration}, branch, AddLayout(connection(), packing), Blob{packing.numbers}, job);
}

}  // namespace weft::store
