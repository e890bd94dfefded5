#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/model/evidence.h"
#include "weft/model/log.h"
#include "weft/store/forge_records.h"
#include "weft/store/history_records.h"
#include "weft/store/records.h"

namespace weft::store {

class Connection;

struct Window {
  int64_t offset = 0;
  int64_t limit = -1;  ///< Negative: all.
};

template <typename T>
struct Page {
  int64_t total = 0;
  std::vector<T> items;
};

/// Empty members match all.
struct RunFilter {
  std::string repo;
  std::string head_sha;
  std::string head_branch;
  std::string event;
  std::string status;  ///< A status or a conclusion.
  std::string path;
  std::string actor;
  Time created_from = Time::min();
  Time created_before = Time::max();
};

/// One consistent view of what is on disk, for one thread at a time. Keep it briefly: while it lasts, the write-ahead
/// log cannot be recycled.
class Reader {
 public:
  explicit Reader(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

  /// Those that return a record itself throw kNotFound.
  model::Run Run(model::RunId id) const;
  Page<model::Run> Runs(const RunFilter& filter, Window window) const;  ///< Newest first.
  std::optional<model::RunId> RunWithKey(const std::string& idempotency_key) const;
  std::vector<model::RunId> UnfinishedRuns() const;
  RunInternals Internals(model::RunId id) const;
  model::RunId LastRunId() const;
  int LastRunNumber(const std::optional<std::string>& repo, const std::string& path) const;
  std::string WorkflowText(const std::string& digest) const;

  /// Grows with every change to the run or its jobs.
  int64_t Revision(model::RunId id) const;

  model::Job Job(model::JobId id) const;
  model::JobId LastJobId() const;

  /// In file order. Lists leave out the legs that call workflows, and earlier attempts unless asked.
  Page<model::Job> Jobs(model::RunId run, Window window, bool all_attempts = false) const;
  Page<model::Job> JobsOfCommit(const std::string& repo, const std::string& sha, Window window) const;

  /// Every record that changed after that revision, without `plan` and `state`.
  std::vector<model::JobRecord> ChangedJobs(model::RunId run, int64_t revision) const;

  /// The latest attempts, with `plan` and `state` and without steps.
  std::vector<model::JobRecord> JobRecords(model::RunId run) const;

  /// From the workflow's last few runs.
  std::vector<model::Sample> Samples(const std::optional<std::string>& repo, const std::string& path) const;

  /// Those runners that have lately failed a job which then passed on another.
  std::vector<RunnerRecord> RunnersWithSecondOpinions(Time since) const;
  std::vector<std::string> DrainedRunners() const;

  /// For history. Lists are newest first.
  std::vector<std::string> RepositoriesWithRuns() const;
  std::vector<std::string> WorkflowsWithRuns(const std::string& repo) const;
  std::vector<BranchHead> Branches(const std::string& repo) const;
  std::vector<std::string> CommitsOf(const Branch& branch, int64_t most) const;
  std::vector<RunHead> RunsOn(const Branch& branch, const std::string& sha, int most) const;
  std::optional<model::Conclusion> LastVerdictOn(const Branch& branch,
                                                 const std::string& path) const;        ///< Not imported.
  std::vector<model::RunId> RunsActiveSince(const std::string& repo, Time time) const;  ///< Empty: of all. No order.
  std::vector<JobBrief> JobBriefs(model::RunId run) const;  ///< Every attempt, in file order.
  std::optional<Packed> SummaryOf(model::RunId run) const;  ///< Nothing if the run has changed since.
  std::string LayoutNames(const std::string& digest) const;
  std::vector<model::JobId> AttemptsAtLeg(model::JobId job) const;  ///< Oldest first.
  std::vector<int64_t> GitHubIds(model::RunId run) const;
  std::vector<Backlog> Backlogs() const;

  /// For benchmarks. Each configuration comes with when it was last measured.
  std::vector<std::pair<Configuration, Time>> Configurations(const std::string& repo) const;
  std::vector<std::string> MeasuredCommits(const std::string& repo, const Configuration& configuration,
                                           const std::string& branch, Time until, int64_t most) const;
  std::vector<std::string> MeasuredCommitsLike(const std::string& repo, const std::string& prefix) const;
  std::vector<Measurement> Measurements(const std::string& repo, const Configuration& configuration,
                                        const std::string& sha) const;  ///< Of the latest attempts.

  /// For verdicts. Ad hoc runs are left out of all of these.
  std::vector<UnjudgedRun> UnjudgedRuns() const;
  std::vector<model::Run> RunsOfCommit(const std::string& repo, const std::string& sha) const;  ///< Oldest first.
  std::vector<model::Result> Results(model::RunId run) const;  ///< The latest attempts, in file order.
  std::vector<Attempt> Attempts(model::RunId run) const;
  std::vector<model::JobId> UndiagnosedJobs(model::RunId run) const;
  std::optional<model::Diagnosis> DiagnosisOf(model::JobId job) const;

  /// Diagnosed failures on the run's code that have not been seen to pass there.
  std::vector<Attempt> UnflippedFailures(const model::Run& run) const;

  /// The newest first, and not those of test merges.
  std::vector<model::Flip> FlipsOf(const std::string& repo, const std::string& signature, Time since) const;

  /// The worst first.
  std::vector<model::Flakiness> FlakyJobs(const std::string& repo, Time since, int limit) const;
  std::vector<model::Flakiness> FlakySignatures(const std::string& repo, Time since, int limit) const;

  std::vector<model::Incident> Incidents(const std::string& repo, bool closed_too = false) const;
  std::vector<model::Mark> Marks(const std::string& repo) const;

  /// For forges. Letters are those that are not done, oldest first.
  std::vector<int64_t> Letters(const std::string& repo, Tray tray) const;
  Letter LetterById(int64_t id) const;
  bool HasLetter(const Letter& letter) const;  ///< With its key, done or not.
  bool HasEventFor(const std::string& repo, const std::string& sha) const;
  Sighting SightingOf(const std::string& repo, const std::string& name) const;  ///< A blank one if there is none.
  std::vector<Sighting> RefSightings(const std::string& repo) const;
  std::optional<Pull> FindPull(const std::string& repo, int64_t number) const;
  std::vector<Pull> OpenPulls(const std::string& repo) const;
  std::vector<Pull> PullsAt(const std::string& repo, const std::string& sha) const;
  std::vector<Merge> Merges(const std::string& repo) const;
  std::vector<DueReport> DueReports(const std::string& repo) const;  ///< The most urgent first.
  std::vector<CommitStatus> PostedStatuses(const std::string& repo, const std::string& sha) const;

  /// The chunk that holds this line.
  std::optional<model::LogChunk> LogChunkAt(model::JobId job, int64_t line) const;
  bool HasWholeLog(model::JobId job) const;  ///< False from the moment that its removal begins.
  Notes NotesOf(model::JobId job) const;

  StoredArtifact Artifact(int64_t id) const;
  std::vector<StoredArtifact> Artifacts(model::RunId run) const;
  std::vector<StoredArtifact> ArtifactsNamed(model::RunId run, const std::string& name) const;
  Page<StoredArtifact> ArtifactsOfRepo(const std::string& repo, const std::string& name,
                                       Window window) const;  ///< Newest first.
  int CountArtifacts(model::JobId job) const;

  std::optional<Repository> FindRepository(const std::string& name) const;
  std::vector<Repository> Repositories() const;
  std::vector<Variable> Variables(const std::string& repo) const;

  /// The run's own pin, or without a run the newest of any.
  std::optional<Pin> FindPin(std::optional<model::RunId> run, const std::string& repo, const std::string& ref) const;

  /// The entry with exactly that key, or else the newest whose key starts with it.
  std::optional<Cache> FindCache(const std::string& space, const std::string& ref, const std::string& version,
                                 const std::string& key) const;
  Cache CacheById(int64_t id) const;
  std::vector<Cache> Caches(const std::string& space) const;  ///< The last used first.
  std::vector<Cache> CachesIdleSince(Time time) const;
  std::vector<std::string> CacheSpaces() const;

  std::vector<Allocation> Allocations() const;  ///< Oldest first.
  std::optional<Allocation> FindAllocation(const std::string& name) const;

  std::vector<StoredToken> Tokens() const;
  Page<model::AuditEntry> Audit(const std::string& token,
                                Window window) const;  ///< Newest first; empty for all tokens.

  /// For retention. Lists are oldest first, and start after that id.
  int64_t DatabaseBytes() const;
  int64_t LogBytes() const;
  std::optional<StoredLog> NextLog(model::JobId after) const;
  int64_t ArtifactBytes() const;
  std::vector<StoredArtifact> ArtifactsOfEndedRuns(int64_t after, int limit) const;

  /// The names of all stored files that a row needs.
  std::vector<std::string> Files() const;

 protected:
  Connection& connection() const { return *connection_; }

 private:
  std::shared_ptr<Connection> connection_;
};

}  // namespace weft::store
