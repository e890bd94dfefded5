#include "simulation/player.h"

#include <algorithm>
#include <deque>
#include <set>

namespace weft::simulation {
namespace {

using model::Conclusion;

std::vector<std::string> Devices(int count) {
  std::vector<std::string> devices(count);
  for (int i = 0; i < count; ++i) devices[i] = std::to_string(i);
  return devices;
}

class Player {
 public:
  Player(const Recording& recording, const std::function<Duration(const model::Job&)>& time_of)
      : recording_(recording),
        time_of_(time_of),
        scheduler_({.queue_timeout = std::chrono::years(100), .skip_unserved = true}) {}

  void AddPool(const Pool& pool, size_t number) {
    int most_gpus = 0;
    for (const workflow::PolicyRule& rule : recording_.spec.policy)
      most_gpus = std::max(most_gpus, rule.policy.gpus.value_or(0));
    const bool apart = !pool.gpus && most_gpus > 0;  // then each slot is a machine, with devices of its own
    for (int machine = 0; machine < (apart ? std::min<int>(pool.slots, recording_.jobs.size()) : 1); ++machine) {
      const std::string name = fmt::format("{} {}", number, machine);
      pool_of_[name] = number;
      Handle(
          scheduler::RunnerJoined{.name = name,
                                  .labels = pool.labels,
                                  .slots = apart ? 1 : pool.slots,
                                  .hardware = {Devices(pool.gpus.value_or(most_gpus)), 1e12, INT64_MAX / (1 << 20)}});
    }
  }

  std::vector<PlayedJob> Run() {
    scheduler::RunSpec spec = recording_.spec;
    for (workflow::PolicyRule& rule : spec.policy) rule.policy.retries.reset();
    Handle(scheduler::Submitted{{.id = 1, .path = recording_.path}, std::move(spec)});
    while (!ends_.empty()) {
      const auto [time, id] = ends_.extract(ends_.begin()).value();
      const model::Job& job = jobs_.at(id);
      const auto recorded = recording_.jobs.find(job.identity);
      const RecordedJob& past = recorded != recording_.jobs.end() ? recorded->second : RecordedJob();
      const Conclusion conclusion = stopped_.contains(id) ? Conclusion::kCancelled
                                    : past.failed         ? Conclusion::kFailure
                                                          : Conclusion::kSuccess;
      now_ = time;
      Handle(scheduler::JobFinished{*job.runner_name, id, conclusion, "", past.outputs, now_});
    }
    std::vector<PlayedJob> played;
    for (auto& [id, job] : jobs_) {
      const size_t pool = job.runner_name ? pool_of_.at(*job.runner_name) : 0;
      played.push_back({std::move(job), pool});
    }
    return played;
  }

 private:
  void Handle(scheduler::Event first) {
    for (std::deque<scheduler::Event> events = {std::move(first)}; !events.empty(); events.pop_front()) {
      scheduler::Effects effects = scheduler_.Handle(std::move(events.front()), now_);
      for (scheduler::JobChange& change : effects.jobs) {
        model::Job& job = jobs_[change.record.job.id];
        change.whole ? void(job = std::move(change.record.job)) : model::CopyProgress(change.record.job, job);
      }
      for (const scheduler::Assign& assign : effects.assignments)
        ends_.emplace(end_of_[assign.job] = now_ + time_of_(jobs_.at(assign.job)), assign.job);
      for (const scheduler::Stop& stop : effects.stops) {
        if (stopped_.insert(stop.job).second && ends_.erase({end_of_[stop.job], stop.job}) > 0)
          ends_.emplace(now_, stop.job);
      }
      for (const scheduler::Fetch& fetch : effects.fetches) events.emplace_back(Answer(fetch));
    }
  }

  scheduler::Fetched Answer(const scheduler::Fetch& fetch) const {
    auto found = recording_.callees.find(fetch.identity);
    if (found == recording_.callees.end()) found = recording_.callees.lower_bound(fetch.identity + "[");
    if (found == recording_.callees.end() || !found->first.starts_with(fetch.identity)) {
      return {.job = fetch.job, .fault = "the workflow that it calls is not on record"};
    }
    return {fetch.job, found->second.workflow, found->second.origin};
  }

  const Recording& recording_;
  const std::function<Duration(const model::Job&)>& time_of_;
  scheduler::Scheduler scheduler_;
  Time now_;
  std::map<std::string, size_t> pool_of_;
  std::map<model::JobId, model::Job> jobs_;
  std::set<std::pair<Time, model::JobId>> ends_;
  std::map<model::JobId, Time> end_of_;
  std::set<model::JobId> stopped_;
};

}  // namespace

std::vector<PlayedJob> Play(const Recording& recording, const std::vector<Pool>& pools,
                            const std::function<Duration(const model::Job&)>& time_of) {
  Player player(recording, time_of);
  for (size_t number = 0; number < pools.size(); ++number) player.AddPool(pools[number], number);
  return player.Run();
}

}  // namespace weft::simulation
