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

  void PutToken(const StoredToken& stored);
  void RemoveToken(const std::string& name);
  void PutAuditEntry(const model::AuditEntry& entry);
  void RemoveAuditBefore(Time time);
};

}  // namespace weft::store
