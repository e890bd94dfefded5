// The fleet's queues, and each run's and repository's share of the slots.
#include "scheduler/fleet.h"

namespace weft::scheduler {

Lane& Fleet::LaneOf(Leg& leg) {
  Demand demand = DemandOf(*leg.node, leg.job.labels);
  std::tie(demand.fallen_back, demand.failed_on) = std::tie(leg.fallen_back, leg.failed_on);
  for (const Recruit& recruit : recruits_) demand.too_long_for += recruit.Outlasts(leg) ? 0 : 1;
  const auto [entry, added] = queues_.try_emplace(std::move(demand));
  Queue& queue = entry->second;
  if (added) {
    queue.number = ++last_number_;
    queue.demand = &entry->first;
    queue.account = &accounts_[entry->first.repo];
    for (auto& [offer, kind] : kinds_) {
      if (Fits(offer, entry->first)) queue.kinds.push_back(&kind);
    }
  }
  RunState& run = *leg.node->scope->run;
  Lane& lane = run.lanes[queue.number];
  if (lane.queue == nullptr) ++queue.lane_count;
  lane.queue = &queue;
  lane.run = &run;
  lane.run_id = run.record.id;
  return lane;
}

bool Fleet::Lift(Lane& lane) {
  const bool queue_had_legs = !lane.queue->lanes.empty();
  lane.in_queue.unlink();
  return queue_had_legs;
}

void Fleet::Settle(Lane& lane, bool queue_had_legs, Time now) {
  Queue& queue = *lane.queue;
  if (lane.legs.empty() || lane.share.running > 0) {
    lane.starving.unlink();
    lane.boost = 0;
  } else if (!lane.starving.is_linked()) {
    lane.starving_since = lane.aged_at = now;
    starving_.push_back(lane);
  }
  if (!lane.legs.empty()) {
    lane.priority = lane.legs.begin()->first.priority + lane.boost;
    queue.lanes.insert(lane);
  }
  if (!queue.lanes.empty()) {
    const Lane& first = *queue.lanes.begin();
    std::tie(queue.priority, queue.run, queue.turn) = std::tie(first.priority, first.run, first.legs.begin()->first);
  }
  for (Kind* kind : queue.kinds) {
    if (queue_had_legs == queue.lanes.empty())
      queue_had_legs ? void(std::erase(kind->waiting, &queue)) : kind->waiting.push_back(&queue);
    MarkPromising(*kind);
  }
}

// Each lane is looked at several times in a period, in the order in which they were last looked at.
void Fleet::Age(Time now) {
  while (!starving_.empty() && now - starving_.front().aged_at > options_.ageing / 8) {
    Lane& lane = starving_.front();
    starving_.pop_front();
    starving_.push_back(lane);
    lane.aged_at = now;
    Lift(lane);
    lane.boost = static_cast<int>(std::min<int64_t>((now - lane.starving_since) / options_.ageing, 10'000));
    Settle(lane, true, now);
  }
}

void Fleet::Enqueue(Leg& leg, Duration chain, Time now) {
  Lane& lane = *(leg.lane = &LaneOf(leg));
  const bool queue_had_legs = Lift(lane);
  leg.turn = lane.legs.emplace_hint(
      lane.legs.end(), Turn{leg.node->policy.priority.value_or(0), leg.opens, chain, ++last_number_}, &leg);
  lane.numbered = false;
  Settle(lane, queue_had_legs, now);
}

void Fleet::Dequeue(Leg& leg, Time now) {
  Lane& lane = *leg.lane;
  Lift(lane);
  lane.legs.erase(leg.turn);
  lane.numbered = false;
  Settle(lane, true, now);
}

// A leg that has no lane was running before a restart; any other leaves its queue.
void Fleet::CountAsRunning(Leg& leg, Time now) {
  const bool queued = leg.lane != nullptr;
  Lane& lane = *(queued ? leg.lane : leg.lane = &LaneOf(leg));
  const bool queue_had_legs = Lift(lane);
  if (queued) lane.legs.erase(leg.turn);
  lane.numbered = false;
  ++last_number_;
  for (Share* share : {&lane.share, &lane.run->shares[leg.kind], &lane.queue->account->shares[leg.kind]})
    *share = {share->running + 1, last_number_};
  Settle(lane, queue_had_legs, now);
}

void Fleet::CountAsEnded(Leg& leg, Runner* on, Time now) {
  constexpr size_t kMostWarmSlots = 64;
  Lane& lane = *leg.lane;
  Account& account = *lane.queue->account;
  const bool queue_had_legs = Lift(lane);
  for (Share* share : {&lane.share, &lane.run->shares[leg.kind], &account.shares[leg.kind]}) --share->running;
  Settle(lane, queue_had_legs, now);
  if (on == nullptr || lane.queue->demand->repo.empty()) return;
  account.warm.push_front(on);
  if (account.warm.size() > kMostWarmSlots) account.warm.pop_back();
}

void Fleet::Forget(RunState& run) {
  for (const auto& [number, lane] : run.lanes) {
    if (--lane.queue->lane_count == 0) queues_.erase(queues_.find(*lane.queue->demand));
  }
}

}  // namespace weft::scheduler
