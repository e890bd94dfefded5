#include <algorithm>

#include "scheduler/machine.h"

namespace weft::scheduler {
namespace {

std::optional<Groups::Member> ParentOf(Groups::Member member) {
  if (Leg* const* leg = std::get_if<Leg*>(&member)) return (*leg)->node->scope;
  Leg* caller = std::get<Scope*>(member)->caller;
  return caller != nullptr ? std::optional<Groups::Member>(caller) : std::nullopt;
}

bool IsInside(Groups::Member member, Groups::Member outer) {
  const auto parent = ParentOf(member);
  return parent && (*parent == outer || IsInside(*parent, outer));
}

// Whether the holder cannot end before `member` has: as when two workflows take two groups in opposite orders.
bool WaitsInTurnFor(Groups::Member holder, Groups::Member member, const Groups& groups) {
  auto around = ParentOf(member);
  while (around && Groups::RuleOf(*around) == nullptr) around = ParentOf(*around);
  if (!around) return false;
  std::multimap<Groups::Member, Groups::Member> held_up_by;
  for (const auto& [waiter, awaited] : groups.Waits()) {
    for (auto outer = ParentOf(waiter); outer; outer = ParentOf(*outer)) held_up_by.emplace(*outer, awaited);
  }
  for (std::vector<Groups::Member> reached = {holder}; !reached.empty();) {
    const Groups::Member next = reached.back();
    reached.pop_back();
    if (IsInside(member, next)) return true;
    while (const auto edge = held_up_by.extract(next)) reached.push_back(edge.mapped());
  }
  return false;
}

bool IsRetired(Groups::Member member) {
  const Leg* leg = member.index() == 0 ? std::get<Leg*>(member) : std::get<Scope*>(member)->caller;
  return leg != nullptr && !leg->latest;
}

}  // namespace

void Machine::Claim(Groups::Member member) {
  const matrix::Concurrency* rule = Groups::RuleOf(member);
  const std::vector<Groups::Member> before = rule != nullptr ? groups_.Join(member) : std::vector<Groups::Member>();
  if (before.empty()) return Grant(member);
  if (WaitsInTurnFor(before.front(), member, groups_)) {
    const std::string reason = fmt::format(
        "The concurrency group '{}' is held by {}, so it could never start.", rule->group,
        IsInside(member, before.front()) ? "the workflow that this is part of"
                                         : fmt::format("run {}, which waits for a group that this workflow holds",
                                                       Groups::RunOf(before.front()).record.id));
    Leg* const* leg = std::get_if<Leg*>(&member);
    return leg != nullptr && (*leg)->inner == nullptr ? Finish(**leg, Conclusion::kFailure, reason)
                                                      : Evict(member, reason);
  }
  if (restoring_) return;  // it has had its effect on the others already
  if (rule->queue_all && !rule->cancel_in_progress) {
    if (before.size() <= Groups::kLongestLine) return;
    return Evict(member, fmt::format("The concurrency group '{}' has {} waiting already, which is the limit.",
                                     rule->group, Groups::kLongestLine));
  }
  const std::string reason = fmt::format("Cancelled in favour of run {}, which is in the concurrency group '{}' too.",
                                         Groups::RunOf(member).record.id, rule->group);
  for (size_t i = before.size(); i-- > (rule->cancel_in_progress ? 0 : 1);) Evict(before[i], reason);
}

void Machine::Grant(Groups::Member member) {
  if (Leg* const* leg = std::get_if<Leg*>(&member)) {
    const bool wanted = (*leg)->stage == Stage::kGrouped && ((*leg)->inner == nullptr || !(*leg)->inner->forced);
    if (wanted) Proceed(**leg);
  } else if (Scope& scope = *std::get<Scope*>(member); scope.entered && !scope.open) {
    Open(scope);
  }
}

void Machine::Release(Groups::Member member) {
  if (Groups::RuleOf(member) == nullptr) return;
  RunState& run = Groups::RunOf(member);
  const auto is_within = [&](Leg* leg) { return member == Groups::Member(leg) || IsInside(leg, member); };
  if (IsRetired(member) && std::ranges::any_of(run.stopping, is_within)) return run.lingering.push_back(member);
  if (const auto next = groups_.Leave(member)) Later([this, next] { Grant(*next); });
}

void Machine::Evict(Groups::Member member, const std::string& reason) {
  if (IsRetired(member)) return;
  if (Leg* const* leg = std::get_if<Leg*>(&member)) return CancelLeg(**leg, reason);
  CancelScope(*std::get<Scope*>(member), reason, false);
}

}  // namespace weft::scheduler
