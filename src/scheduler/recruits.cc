// Which elastic pools could start a runner for a waiting leg.
#include <fnmatch.h>

#include <algorithm>

#include "scheduler/fleet.h"

namespace weft::scheduler {
namespace {

int AtOnce(const RunnerJoined& runner, const Demand& demand) {
  Holds holds;
  while (std::ssize(holds) < runner.slots) {
    std::optional<Hold> hold = TryHold(runner, holds, demand);
    if (!hold) break;
    holds.emplace(holds.size(), std::move(*hold));
  }
  return std::max(1, static_cast<int>(holds.size()));
}

}  // namespace

// The settings need not give cores and memory. The most that a pool's runners have had is what it can be asked for.
void Fleet::LearnOfRecruits(const Runner& runner) {
  for (Recruit& recruit : recruits_) {
    if (fnmatch(recruit.pool->runners.at(0).c_str(), runner.name.c_str(), 0) != 0) continue;
    const bool seen = std::exchange(recruit.seen, true);
    recruit.offer.cpus = std::max(seen ? recruit.offer.cpus : 0, runner.hardware.cpus);
    recruit.offer.memory_bytes = std::max(seen ? recruit.offer.memory_bytes : 0, runner.hardware.memory_bytes);
  }
}

// In the settings' order; but a leg that has waited out its own pool tries the fallback first.
std::vector<const Fleet::Recruit*> Fleet::RecruitsFor(const Leg& leg) const {
  Demand demand = *leg.lane->queue->demand;
  std::vector<const Recruit*> fitting;
  for (const Recruit& recruit : recruits_) {
    if (Fits(recruit.offer, demand) && recruit.Outlasts(leg)) fitting.push_back(&recruit);
  }
  demand.fallen_back = false;
  std::stable_partition(fitting.begin(), fitting.end(),
                        [&](const Recruit* recruit) { return !Fits(recruit->offer, demand); });
  return fitting;
}

std::vector<Shortage> Fleet::Shortages() const {
  std::vector<Shortage> shortages;
  for (const auto& [demand, queue] : queues_) {
    if (queue.lanes.empty()) continue;
    Shortage shortage{.fallen_back = demand.fallen_back};
    for (const Recruit* recruit : RecruitsFor(queue.first()))
      shortage.pools.emplace_back(recruit->pool->name, AtOnce(*recruit->pool->recruit, demand));
    for (const Lane& lane : queue.lanes) shortage.jobs += lane.legs.size();
    if (!shortage.pools.empty()) shortages.push_back(std::move(shortage));
  }
  return shortages;
}

void Fleet::SetNews(const std::string& pool, std::string news) {
  std::ranges::find(recruits_, pool, [](const Recruit& recruit) { return recruit.pool->name; })->news = std::move(news);
}

std::string Fleet::NewsFor(const Leg& leg) const {
  if (const std::vector<const Recruit*> fitting = RecruitsFor(leg); !fitting.empty())
    return !fitting[0]->news.empty() ? fitting[0]->news
                                     : fmt::format("The pool '{}' is starting runners.", fitting[0]->pool->name);
  const Demand& demand = *leg.lane->queue->demand;
  for (const Recruit& recruit : recruits_) {
    if (!HasLabels(recruit.offer, demand)) continue;
    return Fits(recruit.offer, demand)
               ? fmt::format("It is expected to take {}, which the time limit of the pool '{}' does not allow.",
                             FormatDuration(leg.estimate), recruit.pool->name)
               : fmt::format("The runners of the pool '{}' do not have {}.", recruit.pool->name,
                             DescribeResources(demand));
  }
  return "";
}

}  // namespace weft::scheduler
