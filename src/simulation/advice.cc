// Where needs-leg would fit, and what it would save.
#include <algorithm>
#include <set>

#include "weft/base/text.h"
#include "weft/matrix/legs.h"
#include "weft/matrix/pairing.h"
#include "weft/simulation/simulation.h"

namespace weft::simulation {
namespace {

using Matrices = std::vector<expr::Value>;

Matrices LegsOf(const Recording& recording, const std::string& identity) {
  Matrices legs;
  const std::string prefix = identity + "[";
  for (auto job = recording.jobs.lower_bound(prefix); job != recording.jobs.end() && job->first.starts_with(prefix);
       ++job) {
    if (job->first.find("]/", prefix.size()) == std::string::npos)
      legs.push_back(job->second.matrix);  // or it is a called one's
  }
  return legs;
}

// Whether each of `legs` has a partner on these axes, and they tell some of the upstream legs apart.
bool PairsUp(const Matrices& legs, const Matrices& upstream, const std::vector<std::string>& axes) {
  std::set<std::optional<std::string>> offered;
  for (const expr::Value& leg : upstream) offered.insert(matrix::PairingKey(leg, axes));
  offered.erase(std::nullopt);
  return offered.size() > 1 && std::ranges::all_of(legs, [&](const expr::Value& leg) {
           return offered.contains(matrix::PairingKey(leg, axes));
         });
}

// An axis whose values are objects may agree in part, as in a machine's architecture but not its size.
std::vector<std::string> CommonAxes(const Matrices& legs, const Matrices& upstream) {
  std::vector<std::string> axes;
  const auto add = [&](const std::string& axis) {
    axes.push_back(axis);
    if (PairsUp(legs, upstream, {axis}) && PairsUp(legs, upstream, axes)) return true;
    axes.pop_back();
    return false;
  };
  for (const auto& [axis, value] : legs.front().members()) {
    if (add(axis)) continue;
    for (const auto& [key, part] : value.members()) add(fmt::format("{}.{}", axis, key));
  }
  return axes;
}

void FindIn(const Recording& recording, const std::string& above, const scheduler::Instance& instance,
            std::map<std::string, workflow::JobPolicy>& found) {
  const std::string file = Path(instance.origin.path).filename();
  for (const workflow::Job& job : instance.workflow->jobs) {
    const Matrices legs = LegsOf(recording, above + "/" + job.id);
    for (const size_t index : job.needs) {
      const std::string& need = instance.workflow->jobs[index].id;
      if (legs.empty() || workflow::ReadsNeed(job.strategy, need) ||
          workflow::PolicyOf(recording.spec.policy, file, job.id).needs_leg.contains(ToLower(need)))
        continue;
      std::vector<std::string> axes = CommonAxes(legs, LegsOf(recording, fmt::format("{}/{}", above, need)));
      if (!axes.empty()) found[file + "/" + job.id].needs_leg[ToLower(need)] = std::move(axes);
    }
  }
}

std::string AsYaml(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_./").find(c) != std::string_view::npos;
  };
  return std::ranges::all_of(word, plain) ? word : DumpJson(word);
}

}  // namespace

std::vector<workflow::PolicyRule> FindPairings(const Recording& recording) {
  std::map<std::string, workflow::JobPolicy> found;
  FindIn(recording, recording.path, recording.spec.root, found);
  for (const auto& [identity, callee] : recording.callees) FindIn(recording, identity, callee, found);
  std::vector<workflow::PolicyRule> rules;
  rules.reserve(found.size());
  for (auto& [job, policy] : found) rules.push_back({job, std::move(policy)});
  return rules;
}

std::optional<insight::Advice> Advise(const Recording& recording) {
  const std::vector<workflow::PolicyRule> rules = FindPairings(recording);
  if (rules.empty()) return std::nullopt;
  insight::Advice advice{Simulate(recording, {}).wall_ms, Simulate(recording, {.needs_leg = true}).wall_ms, "jobs:\n"};
  const Duration saved = advice.wall_ms - advice.paired_wall_ms;
  if (saved < std::max(advice.wall_ms / 20, Duration(100))) return std::nullopt;
  for (const auto& [job, policy] : rules) {
    advice.policy += fmt::format("  {}:\n    needs-leg:\n", AsYaml(job));
    for (auto [need, axes] : policy.needs_leg) {
      std::ranges::transform(axes, axes.begin(), AsYaml);
      advice.policy += fmt::format("      {}: [{}]\n", need, fmt::join(axes, ", "));
    }
  }
  return advice;
}

}  // namespace weft::simulation
