#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/model/evidence.h"
#include "weft/model/run.h"
#include "weft/workflow/policy.h"

/// Whose fault a commit's failures are, and whether it may merge. docs/triage.md has the rules.
namespace weft::insight {

enum class Verdict { kMergeable, kPending, kBlocked };
constexpr std::array<std::string_view, 3> NamesOf(Verdict /*tag*/) { return {"mergeable", "pending", "blocked"}; }

enum class FailureClass { kNew, kInfra, kFlaky, kBrokenTrunk, kUnstable };
constexpr std::array<std::string_view, 5> NamesOf(FailureClass /*tag*/) {
  return {"new", "infra", "flaky", "broken_trunk", "unstable"};
}

struct Evidence {
  std::string text;
  std::optional<model::JobId> job_id;
  std::optional<std::string> sha;
};
BOOST_DESCRIBE_STRUCT(Evidence, (), (text, job_id, sha))

struct Failure {
  std::optional<model::JobId> job_id;  ///< None for a run that failed by itself.
  model::RunId run_id = 0;
  std::string name;
  std::string identity;
  FailureClass kind = FailureClass::kNew;
  bool blocks = true;
  std::optional<std::string>
      signature;  ///< The first that is not excused, or else the first. Never a generic or minor one.
  std::vector<model::Finding> findings;  ///< Those that are not excused come first.
  std::vector<Evidence> evidence;
};
BOOST_DESCRIBE_STRUCT(Failure, (), (job_id, run_id, name, identity, kind, blocks, signature, findings, evidence))

/// What stands in the way without having failed: a required job that has not run, say.
struct Obstacle {
  std::string text;
  bool blocks = false;   ///< Otherwise the verdict waits for it.
  std::string identity;  ///< If it is a job's.
};
BOOST_DESCRIBE_STRUCT(Obstacle, (), (text, blocks, identity))

struct Triage {
  std::string sha;
  std::string base;
  std::optional<std::string> merge_base;
  Verdict verdict = Verdict::kPending;
  std::string summary;
  model::Counts counts;
  int unfinished = 0;  ///< Jobs that the verdict waits for.
  std::vector<model::RunId> runs;
  std::vector<model::Incident> incidents;
  std::vector<Failure> failures;  ///< By class.
  std::vector<Obstacle> obstacles;
};
BOOST_DESCRIBE_STRUCT(Triage, (),
                      (sha, base, merge_base, verdict, summary, counts, unfinished, runs, incidents, failures,
                       obstacles))

/// As the API gives it.
Json TriageDocument(const Triage& triage);

/// The records that classing a failure looks things up in.
class Archive {
 public:
  struct Baseline {
    std::string sha;
    model::JobId job = 0;
    std::optional<model::Diagnosis> failure;  ///< None if it passed.
  };

  virtual ~Archive() = default;
  virtual model::Diagnosis DiagnosisOf(model::JobId job) = 0;

  /// The same job's result on the base, at the run's merge base or the nearest commit before it.
  virtual std::optional<Baseline> BaselineOf(const model::Run& run, const model::Result& job) = 0;

  /// A recent trunk commit on which a leg of this job both failed so and passed.
  virtual std::optional<model::Flip> FlipOf(const model::Result& job, const std::string& signature) = 0;
};

struct RunResults {
  model::Run run;
  std::vector<model::Result> jobs;
};

/// Unlike a run of the default branch's code that is only recorded under it.
inline bool RunsTheCommit(const model::Run& run) { return run.event != "pull_request_target"; }

/// Completes `known`, which has the commits, the incidents and any obstacles that the runs do not show.
Triage Classify(Triage known, const std::vector<RunResults>& runs, const workflow::GatePolicy& policy,
                const std::vector<model::Mark>& marks, Archive& archive);

/// Whether a glob over WORKFLOW_FILE/JOB_ID names the job, or the one in the run's own file that calls it.
bool NamesResult(const std::string& pattern, const model::Run& run, const model::Result& job);

}  // namespace weft::insight
