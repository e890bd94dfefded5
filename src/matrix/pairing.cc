#include "weft/matrix/pairing.h"

#include <algorithm>
#include <set>

#include "weft/base/text.h"
#include "weft/matrix/legs.h"

namespace weft::matrix {
namespace {

struct NamedJob {
  std::string file;
  const workflow::Workflow* workflow = nullptr;
  const workflow::Job* job = nullptr;
};

// Nothing where only a run can tell.
std::optional<std::vector<Combination>> FixedLegs(const workflow::Job& job) {
  return IsDynamic(job) ? std::nullopt : std::optional(Combine(job, {}));
}

class PolicyChecker {
 public:
  PolicyChecker(const std::map<std::string, workflow::WorkflowPtr>& workflows, workflow::Diagnostics& diagnostics)
      : diagnostics_(diagnostics) {
    for (const auto& [file, workflow] : workflows) {
      if (!workflow) unreadable_.push_back(file);
      for (size_t i = 0; workflow && i < workflow->jobs.size(); ++i)
        jobs_.push_back({file, workflow.get(), &workflow->jobs[i]});
    }
  }

  std::vector<NamedJob> Match(const workflow::Node& pattern) {
    const std::string text = pattern.text();
    std::vector<NamedJob> matched;
    std::vector<std::string> addresses;
    std::string advice;
    for (const NamedJob& named : jobs_) {
      if (workflow::NamesJob(text, named.file, named.job->id)) matched.push_back(named);
      addresses.push_back(named.file + "/" + named.job->id);
      if (text == named.job->id || text.ends_with("/" + addresses.back()))
        advice = fmt::format("; did you mean '{}'?", addresses.back());
    }
    const auto may_hold_it = [&](const std::string& file) {
      return workflow::NamesJob(text.substr(0, text.find('/')) + "/*", file, "");
    };
    if (!matched.empty() || std::ranges::any_of(unreadable_, may_hold_it)) return matched;
    if (advice.empty()) advice = DidYouMean(text, addresses);
    diagnostics_.Add(pattern.Fault(fmt::format("'{}' matches no job{}", text,
                                               advice.empty() ? "; a job is named as WORKFLOW_FILE/JOB_ID" : advice)));
    return matched;
  }

  // Of the jobs that a glob matches, the entry holds for those that have this need.
  void CheckPairing(const std::vector<NamedJob>& matched, const workflow::Entry& entry) {
    const std::string id = entry.key.text();
    std::vector<std::string> needs;
    bool used = false;
    for (const NamedJob& named : matched) {
      for (const size_t index : named.job->needs) {
        const workflow::Job& need = named.workflow->jobs[index];
        needs.push_back(need.id);
        if (!EqualsIgnoreCase(need.id, id)) continue;
        used = true;
        CheckAxes(*named.job, need, entry);
      }
    }
    if (used || matched.empty()) return;
    diagnostics_.Add(entry.key.Fault(fmt::format(
        "{} '{}'{}",
        matched.size() == 1 ? fmt::format("'{}' does not need", matched[0].job->id) : "none of these jobs needs", id,
        DidYouMean(id, needs))));
  }

 private:
  void CheckAxes(const workflow::Job& job, const workflow::Job& need, const workflow::Entry& entry) {
    if (workflow::ReadsNeed(job.strategy, need.id)) {
      return diagnostics_.Add(entry.key.Fault(
          fmt::format("the matrix of '{}' reads needs.{}, so it has to wait for all of that job", job.id, need.id)));
    }
    const auto own = FixedLegs(job), upstream = FixedLegs(need);
    std::vector<std::string> axes;
    bool sound = own && upstream;
    for (const workflow::Node* axis : entry.value.AsList()) {
      axes.push_back(axis->text());
      if (own && !HasAxis(job, *own, *axis)) sound = false;
      if (upstream && !HasAxis(need, *upstream, *axis)) sound = false;
    }
    if (!sound) return;
    std::set<std::optional<std::string>> offered;
    for (const Combination& leg : *upstream) offered.insert(PairingKey(leg.values, axes));
    offered.erase(std::nullopt);
    if (std::ranges::any_of(*own,
                            [&](const Combination& leg) { return offered.contains(PairingKey(leg.values, axes)); }))
      return;
    diagnostics_.Add(entry.key.Warning(fmt::format(
        "no leg of '{}' agrees with one of '{}' on these axes, so each waits for the whole job", job.id, need.id)));
  }

  bool HasAxis(const workflow::Job& job, const std::vector<Combination>& legs, const workflow::Node& axis) {
    std::set<std::string> known;
    for (const Combination& leg : legs) {
      if (AxisValue(leg.values, axis.text())) return true;
      for (const auto& [name, value] : leg.values.members()) known.insert(name);
    }
    std::string advice = DidYouMean(axis.text(), {known.begin(), known.end()});
    if (advice.empty())
      advice = known.empty() ? "; it has no matrix" : "; it has " + ListInWords({known.begin(), known.end()});
    diagnostics_.Add(axis.Fault(fmt::format("'{}' has no axis '{}'{}", job.id, axis.text(), advice)));
    return false;
  }

  workflow::Diagnostics& diagnostics_;
  std::vector<NamedJob> jobs_;
  std::vector<std::string> unreadable_;
};

}  // namespace

std::optional<std::string> PairingKey(const expr::Value& matrix, const std::vector<std::string>& axes) {
  std::string key;
  for (const std::string& axis : axes) {
    const std::optional<std::string> value = AxisValue(matrix, axis);
    if (!value) return std::nullopt;
    key += fmt::format("{}:{}", value->size(), ToLower(*value));
  }
  return key;
}

void CheckPolicy(const workflow::PolicyFile& policy, const std::map<std::string, workflow::WorkflowPtr>& workflows,
                 workflow::Diagnostics& diagnostics) {
  PolicyChecker checker(workflows, diagnostics);
  const workflow::Node& root = policy.document->root;
  for (const auto& [pattern, rule] : EntriesOf(root.Find("jobs"))) {
    const std::vector<NamedJob> matched = checker.Match(pattern);
    for (const workflow::Entry& entry : EntriesOf(rule.Find("needs-leg"))) checker.CheckPairing(matched, entry);
  }
  for (const workflow::Node* patterns : {root.Find("unstable"), Find(root.Find("gate"), "required")}) {
    if (patterns == nullptr || patterns->kind == workflow::Node::Kind::kNull) continue;
    for (const workflow::Node* pattern : patterns->AsList()) checker.Match(*pattern);
  }
}

}  // namespace weft::matrix
