// Whose turn it is, and on which runner.
#include <algorithm>

#include "scheduler/fleet.h"

namespace weft::scheduler {
namespace {

// By priority; then by the shares of repositories, and of runs; and then by the longest chain.
bool Precedes(const Queue* a, const Queue* b) {
  if (a->priority != b->priority) return a->priority > b->priority;
  if (a->account != b->account && a->account->share != b->account->share) return a->account->share < b->account->share;
  if (a->run != b->run) return std::tie(a->run->share, a->run->record.id) < std::tie(b->run->share, b->run->record.id);
  return a->turn < b->turn;
}

// One that asks for a slot alone does not keep a large job waiting, so long as it leaves another.
bool MaySlipIn(const Runner& runner, const Hold& hold) {
  return runner.free_slots > 1 && hold.gpus.empty() && hold.cpus == 0 && hold.memory_bytes == 0;
}

}  // namespace

// The best runner is not the one that the leg last failed on; then is in its own pool, and the preferred there; then
// has a warm work tree; and then has most free slots.
std::optional<Fleet::Match> Fleet::Place(Queue& queue, const std::vector<const Runner*>& reserved) const {
  Leg& leg = *queue.lanes.begin()->legs.begin()->second;
  const Demand& demand = *queue.demand;
  std::optional<Match> best;
  std::tuple<bool, bool, size_t, bool, int, std::string_view> best_flaws;
  const auto consider = [&](Runner& runner, bool warm) {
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
  Age(now);
  candidates_.clear();
  for (const Kind* kind : promising_) {
    if (!kind->free.empty()) candidates_.insert(candidates_.end(), kind->waiting.begin(), kind->waiting.end());
  }
  std::vector<const Runner*> reserved;
  while (!candidates_.empty()) {
    Queue* queue = *std::ranges::min_element(candidates_, Precedes);
    if (std::optional<Match> match = Place(*queue, reserved)) {
      std::deque<Runner*>& warm = queue->account->warm;
      if (const auto taken = std::ranges::find(warm, match->runner); taken != warm.end()) warm.erase(taken);
      CountAsRunning(*match->leg, now);
      return match;
    }
    // It needs more than is free. The emptiest runners are kept for it, or small jobs would take each piece in turn.
    for (const Kind* kind : queue->kinds) {
      if (!kind->free.empty()) reserved.push_back(&*kind->free.begin());
    }
    std::erase(candidates_, queue);
  }
  for (Kind* kind : promising_) kind->promising = false;
  promising_.clear();
  return std::nullopt;
}

}  // namespace weft::scheduler
