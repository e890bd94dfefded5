// Whose turn it is, and on which runner.
#include <algorithm>

#include "scheduler/fleet.h"

namespace weft::scheduler {
namespace {

Share ShareIn(const Shares& shares, size_t kind) {
  const auto found = shares.find(kind);
  return found != shares.end() ? found->second : Share();
}

// By priority; then by the shares of repositories, and of runs; and then by the longest chain.
bool Precedes(const std::pair<Queue*, size_t>& one, const std::pair<Queue*, size_t>& other) {
  const auto [a, a_kind] = one;
  const auto [b, b_kind] = other;
  if (a->priority != b->priority) return a->priority > b->priority;
  if (a->account != b->account) {
    const Share a_share = ShareIn(a->account->shares, a_kind), b_share = ShareIn(b->account->shares, b_kind);
    if (a_share != b_share) return a_share < b_share;
  }
  if (a->run == b->run) return a->turn < b->turn;
  return std::pair(ShareIn(a->run->shares, a_kind), a->run->record.id) <
         std::pair(ShareIn(b->run->shares, b_kind), b->run->record.id);
}

// One that asks for a slot alone does not keep a large job waiting, so long as it leaves another.
bool MaySlipIn(const Runner& runner, const Hold& hold) {
  return runner.free_slots > 1 && hold.gpus.empty() && hold.cpus == 0 && hold.memory_bytes == 0;
}

}  // namespace

bool Queue::Shuns(const Runner& runner) const {
  return runner.failures_in_a_row >= 2 && runner.name == demand->failed_on &&
         (kinds.size() > 1 || kinds[0]->runners.size() > 1);
}

// The best runner is not the one that the leg last failed on; then is in its own pool, and the preferred there; then
// has a warm work tree; and then has most free slots.
std::optional<Fleet::Match> Fleet::Place(Queue& queue, const std::vector<const Runner*>& reserved) const {
  Leg& leg = queue.first();
  const Demand& demand = *queue.demand;
  std::optional<Match> best;
  std::tuple<bool, bool, size_t, bool, int, std::string_view> best_flaws;
  const auto consider = [&](Runner& runner, bool warm) {
    if (queue.Shuns(runner) || !Outlasts(runner, leg, now_)) return false;
    std::optional<Hold> hold = TryHold(runner, runner.jobs, demand);
    if (!hold || (std::ranges::find(reserved, &runner) != reserved.end() && !MaySlipIn(runner, *hold))) return false;
    const bool is_fallback = demand.fallen_back && !HasLabels(runner.offer, DemandOf(*leg.node, leg.job.labels));
    const std::tuple flaws(runner.name == leg.failed_on, is_fallback, runner.offer.preference, !warm,
                           -runner.free_slots, std::string_view(runner.name));
    if (!best || flaws < best_flaws)
      std::tie(best, best_flaws) = std::pair(Match{&leg, &runner, std::move(*hold)}, flaws);
    return !std::get<0>(flaws);
  };
  size_t choices = 0;
  for (Kind* kind : queue.kinds) {
    if (!kind->promising || kind->free.empty()) continue;
    choices += std::next(kind->free.begin()) == kind->free.end() ? 1 : 2;
    for (auto runner = kind->free.begin(); runner != kind->free.end() && !consider(*runner, false);) ++runner;
  }
  if (!best || choices == 1) return best;
  for (Runner* runner : queue.account->warm) {
    const bool at_hand = runner->kind != nullptr && runner->kind->promising && runner->free_slots > 0;
    if (at_hand && std::ranges::find(queue.kinds, runner->kind) != queue.kinds.end()) consider(*runner, true);
  }
  return best;
}

std::optional<Fleet::Match> Fleet::NextMatch(Time now) {
  Age(now_ = now);
  candidates_.clear();
  for (const Kind* kind : promising_) {
    if (kind->free.empty()) continue;
    for (Queue* queue : kind->waiting) candidates_.emplace_back(queue, kind->number);
  }
  std::vector<const Runner*> reserved;
  while (!candidates_.empty()) {
    Queue* queue = std::ranges::min_element(candidates_, Precedes)->first;
    if (std::optional<Match> match = Place(*queue, reserved)) {
      std::deque<Runner*>& warm = queue->account->warm;
      if (const auto taken = std::ranges::find(warm, match->runner); taken != warm.end()) warm.erase(taken);
      match->leg->kind = match->runner->kind->number;
      CountAsRunning(*match->leg, now);
      return match;
    }
    // It needs more than is free. The emptiest runners are kept for it, or small jobs would take each piece in turn.
    for (const Kind* kind : queue->kinds) {
      const auto emptiest = std::ranges::find_if(
          kind->free, [&](const Runner& one) { return !queue->Shuns(one) && Outlasts(one, queue->first(), now); });
      if (emptiest != kind->free.end()) reserved.push_back(&*emptiest);
    }
    std::erase_if(candidates_, [&](const auto& candidate) { return candidate.first == queue; });
  }
  for (Kind* kind : promising_) kind->promising = false;
  promising_.clear();
  return std::nullopt;
}

}  // namespace weft::scheduler
