#pragma once

#include <string>
#include <vector>

#include "weft/store/reader.h"

namespace weft::store {

/// Changes within a transaction of Store's. Its reads see them.
class Writer : public Reader {
 public:
  using Reader::Reader;

  void AddRun(const model::Run& run, const std::string& spec, const std::string& idempotency_key);
  void AddWorkflowText(const std::string& digest, const std::string& text);

  /// Write a run before its jobs: this begins the revision that they are marked with.
  void UpdateRun(const model::Run& run, const std::string& state);

  /// Fails a run and its unfinished jobs, for when the scheduler cannot take it up.
  void AbandonRun(model::RunId id, const std::string& reason, Time now);

  /// Leaves what the runner reported as it is.
  void PutJob(const model::JobRecord& record);

  /// Stores just what model::CopyProgress copies, the state and the token.
  void MoveJob(const model::JobRecord& record);

  /// `steps` is from PackSteps.
  void AddImportedJob(const model::JobRecord& record, int64_t github_id, const std::string& steps);
  void MarkReplaced(model::JobId job);
  void PutSummary(model::RunId run, const Packing& packing);

  /// Under its run's repository and commit.
  void PutMeasurement(model::JobId job, const std::string& file, const Configuration& configuration,
                      const std::string& branch, const Packing& packing);

  void SetDrained(const std::string& runner, bool drained);

  /// What a runner reports. Each is harmless to repeat.
  void SetSteps(model::JobId job, const std::vector<model::Step>& steps);
  void AddLogChunk(model::JobId job, const model::LogChunk& chunk);
  void SetNotes(model::JobId job, const Notes& notes);

  /// Marks a job as changed by those, and returns its run. Nothing, and no change, unless that runner was given it.
  std::optional<model::RunId> Revise(model::JobId job, const std::string& runner, const std::string& token);

  /// Removes a few chunks from the start of a log, and says whether there were any.
  bool RemoveSomeOfLog(model::JobId job);

  /// Gives some unused pages back to the file system, and says whether any are left.
  bool Shrink();

  /// These two return the new id.
  int64_t AddArtifact(const StoredArtifact& stored);
  int64_t AddCache(const Cache& cache);

  void RemoveArtifact(int64_t id);
  void RemoveCache(int64_t id);
  void TouchCache(int64_t id, Time time);
  bool IsLatestAttempt(model::JobId job) const;

  void PutRepository(const Repository& repository);
  void PutVariable(const Variable& variable);
  bool RemoveVariable(const Variable& variable);

  /// The first pin of a ref in a run stands.
  void AddPin(const Pin& pin);

  void MarkJudged(const UnjudgedRun& run);
  void PutDiagnosis(model::JobId job, const model::Diagnosis& diagnosis);
  void MarkFlip(model::JobId failed, model::JobId passed);
  int64_t PutIncident(const model::Incident& incident);  ///< Without an id, it gets one.
  void PutMark(const model::Mark& mark);
  bool RemoveMark(const std::string& repo, const std::string& job);

  bool AddLetter(const Letter& letter);  ///< False if its key is known.
  void BeginLetter(int64_t id);
  void FinishLetter(int64_t id);
  void ForgetLettersBefore(Time time);
  void PutSighting(const Sighting& sighting);
  void PutPull(const Pull& pull);
  void SetComment(const Pull& pull);
  void PutMerge(const Merge& merge);
  void RemoveMerge(const Merge& merge);
  void StopFollowing(const std::string& repo);  ///< Drops what has been seen of it, and what was still to do.

  /// These two do nothing for a repository without a forge. The second is for its open pull requests.
  void AskForReport(const std::string& repo, const std::string& sha, Urgency urgency = Urgency::kChanged);
  void AskForAllReports(const std::string& repo, const std::optional<std::string>& into = std::nullopt);

  /// It is done, or has that much left. Nothing happens if it has been asked for again since.
  void SettleReport(const DueReport& report, std::optional<Urgency> left);
  void PutStatus(const std::string& repo, const std::string& sha, const CommitStatus& status);

  /// Leaves the session of one that is stored already as it is.
  void PutAllocation(const Allocation& allocation);
  void ClaimAllocation(const std::string& name, const std::string& session);
  void RemoveAllocation(const std::string& name);

  void PutToken(const StoredToken& stored);
  void RemoveToken(const std::string& name);
  void PutAuditEntry(const model::AuditEntry& entry);
  void RemoveAuditBefore(Time time);
};

}  // namespace weft::store
