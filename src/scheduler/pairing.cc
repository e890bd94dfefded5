// needs-leg: a node's legs are made as soon as its need has some, and each is decided when its own partners have ended.
#include "weft/matrix/pairing.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "scheduler/machine.h"
#include "weft/base/text.h"

namespace weft::scheduler {
namespace {

void FormCohorts(const Node& node, Pairing& pairing) {
  pairing = {pairing.need, pairing.axes};
  std::unordered_map<std::string, Cohort*> by_key;
  for (const Leg* leader : pairing.need->legs) {
    const auto key = leader->plan ? matrix::PairingKey(leader->plan->matrix, pairing.axes) : std::nullopt;
    if (key && !by_key.contains(*key)) by_key[*key] = &pairing.cohorts.emplace_back();
    pairing.of_leader.push_back(key ? by_key[*key] : nullptr);
    if (key) by_key[*key]->leaders.push_back(leader->position);
  }
  for (const Leg* follower : node.legs) {
    const auto key = matrix::PairingKey(follower->plan->matrix, pairing.axes);
    Cohort* cohort = key && by_key.contains(*key) ? by_key[*key] : nullptr;
    pairing.of_follower.push_back(cohort);
    (cohort != nullptr ? *cohort : pairing.unpartnered).followers.push_back(follower->position);
  }
}

const Outcome* OutcomeOf(Cohort& cohort, const Node& need) {
  while (cohort.ended < cohort.leaders.size() && need.legs[cohort.leaders[cohort.ended]]->stage == Stage::kDone)
    ++cohort.ended;
  if (cohort.ended < cohort.leaders.size()) return nullptr;
  if (!cohort.outcome) {
    std::vector<Leg*> leaders(cohort.leaders.size());
    std::ranges::transform(cohort.leaders, leaders.begin(), [&](size_t position) { return need.legs[position]; });
    cohort.outcome = Summarise(leaders);
  }
  return &*cohort.outcome;
}

}  // namespace

Pairing* Node::PairingWith(const Node& need) {
  const auto found = std::ranges::find(pairings, &need, &Pairing::need);
  return found != pairings.end() ? &*found : nullptr;
}

void AddPairings(Node& node) {
  node.pairings.reserve(node.policy.needs_leg.size());
  for (Node* need : node.needs) {
    const auto axes = node.policy.needs_leg.find(ToLower(need->job->id));
    if (axes != node.policy.needs_leg.end() && !workflow::ReadsNeed(node.job->strategy, need->job->id))
      node.pairings.push_back({need, axes->second});
  }
}

// A job that will be skipped whatever its partners do is left to be skipped whole.
bool CanPair(Node& node) {
  if (std::ranges::none_of(node.pairings, [](const Pairing& pairing) { return pairing.need->expanded(); }))
    return false;
  const workflow::Node* condition = node.job->condition;
  bool hangs_on_partners = condition != nullptr && condition->expression->calls_status();
  const Outcome passed{.result = Conclusion::kSuccess, .all_succeeded = true};
  Outcomes at_best = OutcomesFor(node);
  for (size_t i = 0; i < at_best.size(); ++i) {
    const Node& need = *node.needs[i];
    if (node.PairingWith(need) != nullptr && need.expanded()) {
      at_best[i] = &passed;
      hangs_on_partners = hangs_on_partners || workflow::ReadsNeed(condition, need.job->id);
    }
    if (at_best[i] == nullptr) return false;
  }
  try {
    return hangs_on_partners || ConditionHolds(node, at_best);
  } catch (const Error&) {
    return false;
  }
}

void Link(Node& node) {
  node.paired = true;
  for (Pairing& pairing : node.pairings) FormCohorts(node, pairing);
  node.to_consider.resize(node.legs.size());
  std::iota(node.to_consider.begin(), node.to_consider.end(), 0);
  node.scope->run->to_rank = true;
}

Outcomes OutcomesFor(Leg& leg) {
  Node& node = *leg.node;
  Outcomes outcomes = OutcomesFor(node);
  for (size_t i = 0; leg.paired && i < outcomes.size(); ++i) {
    const Pairing* pairing = node.PairingWith(*node.needs[i]);
    if (Cohort* cohort = pairing != nullptr ? pairing->of_follower[leg.position] : nullptr)
      outcomes[i] = OutcomeOf(*cohort, *node.needs[i]);
  }
  return outcomes;
}

void Machine::Wake(Node& node, const Cohort& cohort) {
  node.to_consider.insert(node.to_consider.end(), cohort.followers.begin(), cohort.followers.end());
  Later([this, &node] { Advance(node); });
}

void Machine::WakeFollowers(const Leg& leader) {
  ForEachCohort(leader, [&](Node& dependant, Cohort& cohort) {
    if (OutcomeOf(cohort, *leader.node) != nullptr) Wake(dependant, cohort);
  });
}

void Machine::Consider(Leg& leg) {
  if (leg.stage != Stage::kAwaiting) return;
  const Outcomes outcomes = OutcomesFor(leg);
  if (std::ranges::find(outcomes, nullptr) != outcomes.end() || !Admit(leg, outcomes)) return;
  const std::shared_ptr<const Frame> frame = MakeFrame(*leg.node, outcomes);
  SetPlan(leg, matrix::Replan(*frame->job, *leg.plan, frame->context));
  Hold(leg, *frame);
}

}  // namespace weft::scheduler
