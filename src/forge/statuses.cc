#include "forge/statuses.h"

#include <algorithm>

#include <re2/re2.h>

#include "forge/markdown.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::forge {
namespace {

using Failures = std::map<model::JobId, const insight::Failure*>;
using Legs = std::vector<const model::Result*>;

constexpr size_t kLongestDescription = 140, kLongestContext = 240;

// GitHub refuses characters of four bytes here.
std::string Fitted(std::string_view text, size_t longest) {
  static const RE2 kWide(R"([\x{10000}-\x{10FFFF}])");
  std::string safe = SafeName(ReplaceAll(text, "\n", " "));
  RE2::GlobalReplace(&safe, kWide, "?");
  return CountCharacters(safe) <= longest ? safe : std::string(FirstCharacters(safe, longest - 1)) + "…";
}

bool IsRed(const model::Result* job) {
  return (model::IsFailure(job->conclusion) && !job->continue_on_error) ||
         job->conclusion == model::Conclusion::kCancelled;
}

std::string DescribeFailure(const model::Result& job, const Failures& failures) {
  const auto found = failures.find(job.id);
  if (found == failures.end()) return job.reason.empty() ? "Failed" : job.reason;
  const insight::Failure& failure = *found->second;
  return fmt::format("{}: {}", ReplaceAll(NameOf(failure.kind), "_", " "),
                     failure.findings.empty() ? job.reason : failure.findings[0].signature);
}

// It says no more than its state needs, since each change is a write.
store::CommitStatus StatusOf(const Project& project, const model::Run& run, const Legs& legs,
                             const Failures& failures) {
  store::CommitStatus status{.target_url = legs.size() == 1 ? LogUrl(project.base_url, legs[0]->id)
                                                            : fmt::format("{}/runs/{}", project.base_url, run.id)};
  const auto ended_as = [&](std::optional<model::Conclusion> conclusion) {
    return std::ranges::count(legs, conclusion, &model::Result::conclusion);
  };
  const auto worst = std::ranges::max_element(
      legs, {}, [](const model::Result* job) { return std::pair(IsRed(job), !model::WasCutOff(*job)); });
  const std::string many = Count(std::ssize(legs), "job");
  if (IsRed(*worst)) {
    status.state = (*worst)->conclusion == model::Conclusion::kCancelled ? "error" : "failure";
    const std::string count =
        ended_as({}) == 0 ? fmt::format("{} of {} failed. ", std::ranges::count_if(legs, IsRed), many) : "";
    status.description = (legs.size() == 1 ? "" : count + (*worst)->name + ", ") + DescribeFailure(**worst, failures);
  } else if (ended_as({}) > 0) {
    std::tie(status.state, status.description) =
        std::pair("pending", legs.size() == 1 ? "Under way" : many + " under way");
  } else {
    status.state = "success";
    status.description = legs.size() > 1 ? fmt::format("{} of {} passed", ended_as(model::Conclusion::kSuccess), many)
                         : ended_as(model::Conclusion::kSuccess) > 0 ? "Passed"
                         : ended_as(model::Conclusion::kSkipped) > 0 ? "Skipped. " + legs[0]->reason
                                                                     : "Failed, under continue-on-error";
  }
  return status;
}

std::vector<std::pair<std::string, Legs>> Fold(const Api& api, const model::Run& run,
                                               const std::vector<model::Result>& jobs) {
  std::map<std::string, Legs> matrices;
  Legs all;
  for (const model::Result& job : jobs)
    matrices[model::MatrixOf(std::string_view(job.identity).substr(run.path.size() + 1))].push_back(
        all.emplace_back(&job));
  if (matrices.size() > api.most_run_statuses()) return {{run.name, all}};
  std::vector<std::pair<std::string, Legs>> groups;
  for (const auto& [name, legs] : matrices) {
    if (legs.size() > api.most_leg_statuses()) {
      groups.emplace_back(run.name + " / " + name, legs);
      continue;
    }
    for (const model::Result* leg : legs) groups.emplace_back(run.name + " / " + leg->name, Legs{leg});
  }
  return groups;
}

}  // namespace

store::CommitStatus GateStatus(const Project& project, const insight::Triage& triage, const store::Merge* cleared) {
  store::CommitStatus status{kGateContext, "success", triage.summary,
                             fmt::format("{}/repos/{}/commits/{}", project.base_url, project.repo, triage.sha)};
  if (cleared != nullptr && triage.verdict != insight::Verdict::kMergeable) {
    status.description = fmt::format("{} overruled it: {}", cleared->asked_by,
                                     cleared->forced_for.empty() ? triage.summary : cleared->forced_for);
  } else if (triage.verdict == insight::Verdict::kBlocked) {
    status.state = "failure";
    if (triage.unfinished > 0) status.description = "Blocked, with jobs to go";
  } else if (triage.verdict == insight::Verdict::kPending) {
    status.state = "pending";
    if (triage.unfinished > 0) status.description = "Jobs are under way";
  }
  status.description = Fitted(status.description, kLongestDescription);
  return status;
}

std::vector<store::CommitStatus> JobStatuses(const Project& project, const std::vector<insight::RunResults>& runs,
                                             const insight::Triage& triage) {
  Failures failures;
  for (const insight::Failure& failure : triage.failures) failures[failure.job_id.value_or(0)] = &failure;
  std::vector<store::CommitStatus> statuses;
  std::map<std::string, int> uses;
  const auto add = [&](const model::Run& run, const std::string& name, store::CommitStatus status) {
    status.context = fmt::format("{} ({})", Fitted(name, kLongestContext - run.event.size()), run.event);
    if (const int use = ++uses[FoldCase(status.context)]; use > 1) status.context += fmt::format(" {}", use);
    status.description = Fitted(status.description, kLongestDescription);
    statuses.push_back(std::move(status));
  };
  for (const auto& [run, jobs] : runs) {
    if (run.conclusion == model::Conclusion::kFailure && !run.reason.empty())
      add(run, run.name, {"", "failure", run.reason, fmt::format("{}/runs/{}", project.base_url, run.id)});
    for (const auto& [name, legs] : Fold(*project.api, run, jobs)) {
      // Until then a job stands for all its legs, under a name that none of them will have.
      if (std::ranges::any_of(legs, [](const model::Result* job) { return job->ready_at || job->conclusion; }))
        add(run, name, StatusOf(project, run, legs, failures));
    }
  }
  return statuses;
}

}  // namespace weft::forge
