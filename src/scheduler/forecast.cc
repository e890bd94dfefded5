// When a run's legs are likely to end: each in turn takes the first slot of the run's fair share that comes free.
#include <algorithm>
#include <queue>

#include "scheduler/machine.h"

namespace weft::scheduler {
namespace {

constexpr Time kUnknown = Time::max();
using FreeTimes = std::priority_queue<Time, std::vector<Time>, std::greater<>>;

int UsableSlots(const Runner& runner, const Demand& demand) {
  double slots = runner.slots;
  if (demand.gpus > 0) slots = std::min(slots, static_cast<double>(runner.offer.gpus) / *demand.gpus);
  if (demand.cpus > 0) slots = std::min(slots, runner.offer.cpus / demand.cpus);
  if (demand.memory_bytes > 0)
    slots = std::min(slots, static_cast<double>(runner.offer.memory_bytes) / static_cast<double>(demand.memory_bytes));
  return static_cast<int>(slots);
}

class Forecast {
 public:
  Forecast(const Fleet& fleet, RunState& run, Time now) : fleet_(fleet), run_(run), now_(now) {}

  void Make() {
    std::map<Turn, Leg*> ready;
    for (const auto& [number, lane] : run_.lanes) ready.insert(lane.legs.begin(), lane.legs.end());
    for (const auto& [turn, leg] : ready) Record(*leg, Occupy(*leg->lane->queue->demand, now_, leg->estimate));
    const Time end = EndOf(*run_.root, now_);
    run_.expected_end = end == kUnknown ? std::nullopt : std::optional(end);
  }

 private:
  static Time Record(Leg& leg, Time end) {
    leg.expected_end = end == kUnknown ? std::nullopt : std::optional(end);
    return end;
  }

  FreeTimes ShareOf(const std::vector<const Kind*>& kinds, const Demand& demand) const {
    std::vector<Time> times;
    std::set<const RunState*> rivals = {&run_};
    for (const Kind* kind : kinds) {
      for (const Runner* runner : kind->runners) {
        std::vector<Time> own;
        for (const auto& [job, hold] : runner->jobs) own.push_back(std::max(hold.expected_end, now_));
        std::ranges::sort(own, std::greater());
        own.resize(UsableSlots(*runner, demand), now_);
        times.insert(times.end(), own.begin(), own.end());
      }
      for (const Queue* queue : kind->waiting) {
        for (const Lane& lane : queue->lanes) rivals.insert(lane.run);
      }
    }
    std::ranges::sort(times);
    times.resize((times.size() + rivals.size() - 1) / rivals.size());
    return {times.begin(), times.end()};
  }

  Time Occupy(const Demand& demand, Time ready, Duration duration) {
    FreeTimes*& slots = by_demand_[demand];
    if (slots == nullptr) {
      const std::vector<const Kind*> kinds = fleet_.KindsFor(demand);
      if (!by_kinds_.contains(kinds)) by_kinds_[kinds] = ShareOf(kinds, demand);
      slots = &by_kinds_[kinds];
    }
    if (slots->empty() || ready == kUnknown) return kUnknown;
    const Time end = std::max(slots->top(), ready) + duration;
    slots->pop();
    slots->push(end);
    return end;
  }

  Time EndOf(Scope& scope, Time start) {
    if (scope.entered && !scope.open) start = kUnknown;
    Time end = start;
    for (Node* node : scope.nodes) end = std::max(end, EndOf(*node, start));
    return end;
  }

  Time EndOf(Node& node, Time start) {
    if (node.phase == Node::kDone) return now_;
    if (const auto known = ends_.find(&node); known != ends_.end()) return known->second;
    Time needs_end = start, whole_needs_end = start;
    for (Node* need : node.needs) {
      needs_end = std::max(needs_end, EndOf(*need, start));
      if (!node.paired || node.PairingWith(*need) == nullptr)
        whole_needs_end = std::max(whole_needs_end, EndOf(*need, start));
    }
    return ends_[&node] = std::max(
               needs_end, node.expanded() ? EndOfLegs(node, whole_needs_end) : EndOfUnexpanded(node, needs_end));
  }

  // Its legs are taken to be those that it has had. If it has had none, it is one that is mostly skipped.
  Time EndOfUnexpanded(Node& node, Time ready) {
    if (node.unfinished == 0) return ready;
    std::vector<const model::Sample*> legs = run_.spec.history->Below(node.legs[0]->job.identity);
    std::ranges::sort(legs, std::greater(), &model::Sample::duration);
    Time end = ready;
    for (const model::Sample* leg : legs)
      end = std::max(end, Occupy(DemandOf(node, ParseJson(leg->labels)), ready, leg->duration));
    return Record(*node.legs[0], end);
  }

  Time PartnersEnd(const Leg& leg) {
    Time end = now_;
    for (const Pairing& pairing : leg.node->pairings) {
      const Cohort* cohort = pairing.of_follower[leg.position];
      const auto [known, added] =
          ends_.try_emplace(cohort != nullptr ? static_cast<const void*>(cohort) : pairing.need, now_);
      for (size_t i = 0; added && cohort != nullptr && i < cohort->leaders.size(); ++i) {
        const Leg& leader = *pairing.need->legs[cohort->leaders[i]];
        if (leader.stage != Stage::kDone)
          known->second = std::max(known->second, leader.expected_end.value_or(kUnknown));
      }
      end = std::max(end, known->second);
    }
    return end;
  }

  Time EndOfLegs(Node& node, Time ready) {
    Time end = now_;
    FreeTimes turns;  // under max-parallel
    std::vector<std::pair<Time, Leg*>> later;
    for (Leg* leg : node.legs) {
      if (leg->stage == Stage::kDone) continue;
      if (leg->stage < Stage::kReady) {
        later.emplace_back(leg->stage == Stage::kGrouped    ? kUnknown
                           : leg->stage == Stage::kAwaiting ? std::max(ready, PartnersEnd(*leg))
                                                            : ready,
                           leg);
        continue;
      }
      if (leg->stage == Stage::kRunning)
        Record(*leg,
               leg->inner != nullptr ? EndOf(*leg->inner, now_) : std::max(*leg->job.started_at + leg->estimate, now_));
      turns.push(leg->expected_end.value_or(kUnknown));
      end = std::max(end, leg->expected_end.value_or(kUnknown));
    }
    std::ranges::stable_sort(later, {}, &std::pair<Time, Leg*>::first);
    for (auto [start, leg] : later) {
      if (leg->plan->max_parallel > 0 && std::cmp_greater_equal(turns.size(), leg->plan->max_parallel)) {
        start = std::max(start, turns.top());
        turns.pop();
      }
      const Time own = leg->inner != nullptr ? EndOf(*leg->inner, start)
                       : !leg->callee        ? Occupy(DemandOf(node, leg->job.labels), start, leg->estimate)
                       : start != kUnknown   ? start + leg->estimate
                                             : kUnknown;
      turns.push(Record(*leg, own));
      end = std::max(end, own);
    }
    return end;
  }

  const Fleet& fleet_;
  RunState& run_;
  const Time now_;
  std::map<const void*, Time> ends_;  // of nodes and cohorts
  std::map<std::vector<const Kind*>, FreeTimes> by_kinds_;
  std::map<Demand, FreeTimes*> by_demand_;
};

}  // namespace

// It stands still between a run's changes, so that polling sees the same document; and is redone less often the
// longer that takes.
void Machine::RefreshForecast(RunState& run, Time now) {
  const Duration lasts = run.changed_since_forecast ? Duration(run.legs.size() / 10) : std::chrono::seconds(30);
  if (run.spec.history->empty() || (run.forecast_at && now - *run.forecast_at < lasts)) return;
  run.forecast_at = now;
  run.changed_since_forecast = false;
  Forecast(fleet_, run, std::max(now, now_)).Make();
}

std::optional<Time> Machine::ExpectedEndOfJob(JobId job, Time now) {
  const auto found = legs_.find(job);
  if (found == legs_.end() || found->second->stage == Stage::kDone) return std::nullopt;
  RefreshForecast(*found->second->node->scope->run, now);
  return found->second->expected_end;
}

std::optional<Time> Machine::ExpectedEndOfRun(model::RunId run, Time now) {
  const auto found = runs_.find(run);
  if (found == runs_.end()) return std::nullopt;
  RefreshForecast(*found->second, now);
  return found->second->expected_end;
}

}  // namespace weft::scheduler
