#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "weft/base/chore.h"
#include "weft/engine/engine.h"
#include "weft/insight/triage.h"

namespace weft::judge {

class Diagnoser;

/// Where a job that is broken on a branch broke.
struct Culprit {
  std::string name;
  model::JobId job_id = 0;  ///< Its first failure.
  std::string first_bad;
  std::string title;
  std::string author;
  std::optional<std::string> signature;
  std::optional<std::string> last_good;  ///< None if it has no pass in reach.
  std::vector<std::string> untested;     ///< Between those two, newest first. Any of them may be the one.
};
BOOST_DESCRIBE_STRUCT(Culprit, (), (name, job_id, first_bad, title, author, signature, last_good, untested))

/// Whether a branch is one that ghstack made. It is the author's own, and so is no base to judge by.
bool IsStackBranch(const std::string& branch);

/// Each failure on the run's code that is not known to have flipped, with an attempt of the same job that passed there.
std::vector<std::pair<model::JobId, model::JobId>> FindFlips(const store::Reader& reader, const model::Run& run);

/// Gathers the evidence for verdicts from the store and the mirrors. Thread-safe; all but Wake may wait for the disk.
/// Repositories are named as they were registered.
class Judge {
 public:
  explicit Judge(engine::Engine& engine);
  ~Judge();

  /// From now on it catches up by itself after each Wake. `on_change` hears, on any thread, of each repository in
  /// which a verdict may have changed.
  void Start(std::function<void(const std::string& repo)> on_change);
  void Wake() { chore_.Wake(); }

  /// Commits a change on which any of a repository's verdicts may depend.
  void Reconsider(const std::string& repo, const store::Store::Change& change);

  /// Asks the remote what a ref is. Unless `afresh`, it has to be a branch or a whole commit id that is at hand.
  std::string Resolve(const std::string& repo, const std::string& ref, bool afresh = true);

  /// Against `base`; or if that is empty, as the head of its pull request or else against the default branch.
  /// Unless `afresh`, the base is taken as it was last fetched.
  insight::Triage Assess(const std::string& repo, const std::string& sha, const std::string& base, bool afresh);
  insight::Triage Assess(const store::Pull& pull);

  /// The branch that a pull request is to end up in.
  std::string TrunkOf(const store::Pull& pull);
  workflow::GatePolicy PolicyOf(const std::string& repo, const std::string& branch);

  /// The runs of a commit that count: the latest of each workflow and event, and earlier ones for the jobs that it
  /// skipped.
  std::vector<insight::RunResults> ResultsOf(const std::string& repo, const std::string& sha);
  std::vector<model::Run> RunsOf(const std::string& repo, const std::string& sha);

  /// `job` is a job's id, a name, or a glob over WORKFLOW_FILE/JOB_ID; empty for all. Throws if none has a result.
  std::vector<Culprit> Culprits(const std::string& repo, const std::string& branch, const std::string& job);

  /// None unless it failed. For any job, even one that no verdict looks at.
  std::vector<model::Finding> FindingsOf(model::JobId job);

  /// Diagnoses what has failed, notes what has flipped, and leaves word for the forge.
  void CatchUp();

 private:
  insight::Triage Assess(const std::string& repo, const std::string& sha, const std::string& base, bool afresh,
                         const store::Pull* pull);
  void Review(const store::UnjudgedRun& unjudged);
  Chore::Rest Work();

  engine::Engine& engine_;
  std::unique_ptr<Diagnoser> diagnoser_;
  std::function<void(const std::string&)> on_change_ = [](const std::string& /*repo*/) {};
  std::mutex catching_up_;
  Chore chore_;
};

}  // namespace weft::judge
