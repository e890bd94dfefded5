#include "weft/insight/triage.h"

#include <algorithm>
#include <set>

#include "weft/base/text.h"

namespace weft::insight {
namespace {

using model::Conclusion;

constexpr size_t kMostEvidence = 5;

class Jury {
 public:
  Jury(Triage& triage, const workflow::GatePolicy& policy, const std::vector<model::Mark>& marks, Archive& archive)
      : triage_(triage), policy_(policy), marks_(marks), archive_(archive) {}

  void Hear(const RunResults& results) {
    const model::Run& run = results.run;
    triage_.runs.push_back(run.id);
    for (const model::Result& job : results.jobs) {
      ++triage_.counts.For({.status = job.conclusion ? model::Status::kCompleted : model::Status::kQueued,
                            .conclusion = job.conclusion});
      Hear(run, job, model::IsFailure(job.conclusion) && !job.continue_on_error);
    }
    const int running = std::min(run.counts.in_progress, triage_.counts.queued);
    triage_.counts.in_progress += running;
    triage_.counts.queued -= running;
    if (run.conclusion != Conclusion::kFailure || (run.counts.failure + run.counts.timed_out > 0 && run.reason.empty()))
      return;
    triage_.failures.push_back({.run_id = run.id, .name = run.name, .identity = run.path, .evidence = {{run.reason}}});
  }

  void CallForTheAbsent() {
    for (const std::string& pattern : policy_.required) {
      if (!met_.contains(pattern))
        triage_.obstacles.push_back({fmt::format("'{}' is required, and has not run.", pattern)});
    }
  }

 private:
  void Hear(const model::Run& run, const model::Result& job, bool failed) {
    bool required = policy_.required.empty();
    for (const std::string& pattern : policy_.required) {
      if (!NamesResult(pattern, run, job)) continue;
      required = true;
      met_.insert(pattern);
    }
    const bool cut_off = model::WasCutOff(job);
    if (job.conclusion && !failed && !cut_off && job.conclusion != Conclusion::kCancelled) return;
    const std::optional<std::string> unstable = WhyUnstable(run, job);
    if (!job.conclusion) {
      triage_.unfinished += unstable ? 0 : 1;
    } else if (job.conclusion != Conclusion::kSkipped) {
      Failure& failure = triage_.failures.emplace_back(Examine(run, job, unstable));
      failure.blocks = failure.kind <= FailureClass::kInfra && (required || !cut_off);
    } else if (required && !unstable) {
      triage_.obstacles.push_back({fmt::format("'{}' did not run. {}", job.name, job.reason), true, job.identity});
    }
  }

  std::optional<std::string> WhyUnstable(const model::Run& run, const model::Result& job) const {
    for (const std::string& pattern : policy_.unstable) {
      if (NamesResult(pattern, run, job)) return fmt::format("The policy lists '{}' as unstable.", pattern);
    }
    for (const model::Mark& mark : marks_) {
      if (mark.job == job.identity || (mark.job.find('=') == std::string::npos && NamesResult(mark.job, run, job)))
        return fmt::format("{} marked it as unstable: {}", mark.marked_by, mark.reason);
    }
    return std::nullopt;
  }

  Failure Examine(const model::Run& run, const model::Result& job, const std::optional<std::string>& unstable) {
    Failure failure{job.id, run.id, job.name, job.identity};
    const model::Diagnosis diagnosis = job.conclusion == Conclusion::kCancelled
                                           ? model::Diagnosis{.gave_verdict = false}
                                           : archive_.DiagnosisOf(job.id);
    failure.findings = diagnosis.findings;
    if (unstable || !diagnosis.gave_verdict) {
      failure.kind = unstable ? FailureClass::kUnstable : FailureClass::kInfra;
      failure.evidence = {{unstable.value_or(job.reason.empty() ? "It was cancelled." : job.reason)}};
    } else if (!triage_.merge_base) {
      failure.evidence = {{fmt::format("This commit shares no history with {}.", triage_.base)}};
    } else {
      Compare(failure, job, archive_.BaselineOf(run, job));
    }
    if (!failure.findings.empty() && !failure.findings[0].generic && !failure.findings[0].minor)
      failure.signature = failure.findings[0].signature;
    return failure;
  }

  void Compare(Failure& failure, const model::Result& job, const std::optional<Archive::Baseline>& baseline) {
    std::set<std::string_view> broken;
    if (baseline && baseline->failure) {
      for (const model::Finding& finding : baseline->failure->findings) broken.insert(finding.signature);
    }
    std::vector<Evidence> flips;
    size_t known = 0;
    const auto is_new = [&](const model::Finding& finding) {
      if (finding.generic) return true;
      known += broken.count(finding.signature);
      if (broken.contains(finding.signature)) return false;
      const std::optional<model::Flip> flip = archive_.FlipOf(job, finding.signature);
      if (!flip) return true;
      flips.push_back({fmt::format("On {:.12}, job {} had '{}' and job {} passed.", flip->sha, flip->job_id,
                                   finding.signature, flip->passed_job),
                       flip->job_id, flip->sha});
      return false;
    };
    const auto excused = std::stable_partition(failure.findings.begin(), failure.findings.end(), is_new);
    const auto fresh = excused - failure.findings.begin();
    std::stable_partition(failure.findings.begin(), excused,
                          [](const model::Finding& one) { return !one.generic && !one.minor; });
    failure.kind = fresh > 0 || failure.findings.empty() ? FailureClass::kNew
                   : flips.empty()                       ? FailureClass::kBrokenTrunk
                                                         : FailureClass::kFlaky;
    if (fresh > 0 && failure.findings[0].generic)
      failure.evidence.push_back({"This names no test or specific error, so nothing can excuse it."});
    if (!baseline && fresh > 0)
      failure.evidence.push_back({fmt::format("It has no result on {} to compare with.", triage_.base)});
    if (baseline && (fresh > 0 || known > 0)) {
      const std::string fate = !baseline->failure ? "passed"
                               : known == 0       ? "failed in another way"
                               : fresh == 0
                                   ? "failed in the same way"
                                   : fmt::format("had {} of these {} failures", known, failure.findings.size());
      failure.evidence.push_back({fmt::format("It {} on {:.12}.", fate, baseline->sha), baseline->job, baseline->sha});
    }
    flips.resize(std::min(flips.size(), kMostEvidence));
    std::ranges::move(flips, std::back_inserter(failure.evidence));
  }

  Triage& triage_;
  const workflow::GatePolicy& policy_;
  const std::vector<model::Mark>& marks_;
  Archive& archive_;
  std::set<std::string> met_;
};

std::string SummaryOf(const Triage& triage) {
  std::vector<std::string> parts;
  const auto tell = [&](const char* noun, const char* rest, int64_t count) {
    if (count > 0) parts.push_back(Count(count, noun) + rest);
  };
  const auto blocking = [&](FailureClass kind) {
    return std::ranges::count_if(triage.failures, [&](const Failure& one) { return one.blocks && one.kind == kind; });
  };
  tell("new failure", "", blocking(FailureClass::kNew));
  tell("job", " to rerun", blocking(FailureClass::kInfra));
  tell("required job", " skipped",
       std::ranges::count_if(triage.obstacles, [](const Obstacle& one) { return !one.identity.empty(); }));
  tell("blocking incident", "", std::ranges::count(triage.incidents, true, &model::Incident::blocking));
  tell("job", " to go", triage.unfinished);
  if (triage.verdict == Verdict::kMergeable) parts.push_back(Count(triage.counts.success, "job") + " passed");
  tell("unrelated failure", "", std::ranges::count(triage.failures, false, &Failure::blocks));
  std::string summary = parts.empty() ? "" : fmt::format("{}. ", fmt::join(parts, ", "));
  const auto other = std::ranges::find(triage.obstacles, "", &Obstacle::identity);
  return std::string(Trim(other != triage.obstacles.end() ? summary + other->text : summary));
}

}  // namespace

bool NamesResult(const std::string& pattern, const model::Run& run, const model::Result& job) {
  const std::string_view below = std::string_view(job.identity).substr(run.path.size() + 1);
  return workflow::NamesJob(pattern, job.path, job.key) ||
         workflow::NamesJob(pattern, run.path, std::string(below.substr(0, below.find_first_of("[/#"))));
}

Triage Classify(Triage known, const std::vector<RunResults>& runs, const workflow::GatePolicy& policy,
                const std::vector<model::Mark>& marks, Archive& archive) {
  Jury jury(known, policy, marks, archive);
  for (const RunResults& results : runs) jury.Hear(results);
  const bool tested = std::ranges::any_of(
      runs, [&](const RunResults& results) { return RunsTheCommit(results.run) || !policy.required.empty(); });
  if (!tested && known.obstacles.empty()) known.obstacles.push_back({"No workflow has run on this commit."});
  if (!runs.empty()) jury.CallForTheAbsent();
  std::ranges::stable_sort(known.failures, {}, [](const Failure& one) { return std::pair(!one.blocks, one.kind); });
  const bool blocked = std::ranges::any_of(known.failures, &Failure::blocks) ||
                       std::ranges::any_of(known.obstacles, &Obstacle::blocks) ||
                       std::ranges::any_of(known.incidents, &model::Incident::blocking);
  known.verdict = blocked                                            ? Verdict::kBlocked
                  : known.unfinished > 0 || !known.obstacles.empty() ? Verdict::kPending
                                                                     : Verdict::kMergeable;
  known.summary = SummaryOf(known);
  return known;
}

Json TriageDocument(const Triage& triage) {
  Json document = triage;
  for (Json& failure : document["failures"]) {
    failure["class"] = Json(failure["kind"]);
    failure.erase("kind");
  }
  return document;
}

}  // namespace weft::insight
