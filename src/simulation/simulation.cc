#include "weft/simulation/simulation.h"

#include <algorithm>
#include <set>

#include "simulation/player.h"
#include "weft/base/text.h"

namespace weft::simulation {
namespace {

// Makes one pool of all that have the label, but for those that have all of another's labels and more.
Pool& Merged(std::vector<Pool>& pools, const std::string& label) {
  std::set<std::string> labels, all_labels;
  Pool merged;
  const auto lacks_it = [&, all = pools](const Pool& pool) {
    const auto has_it = [&](const Pool& one) { return std::ranges::binary_search(one.labels, ToLower(label)); };
    return !has_it(pool) || std::ranges::any_of(all, [&](const Pool& plainer) {
      return has_it(plainer) && plainer.labels != pool.labels && std::ranges::includes(pool.labels, plainer.labels);
    });
  };
  for (const Pool& pool : pools) {
    all_labels.insert(pool.labels.begin(), pool.labels.end());
    if (lacks_it(pool)) continue;
    labels.insert(pool.labels.begin(), pool.labels.end());
    merged.slots += pool.slots;
    if (pool.gpus) merged.gpus = pool.gpus;
  }
  if (labels.empty()) {
    throw Error(Error::kInvalid, "no job of this run ran with the label '{}'; they had {}", label,
                ListInWords({all_labels.begin(), all_labels.end()}));
  }
  merged.labels.assign(labels.begin(), labels.end());
  const auto first = std::ranges::find_if_not(pools, lacks_it);
  pools.erase(std::remove_if(first + 1, pools.end(), std::not_fn(lacks_it)), pools.end());
  return *first = merged;
}

int Counted(int count, int most, const char* what) {
  if (count < 1 || count > most) throw Error(Error::kInvalid, "a simulated pool has from 1 to {} {}", most, what);
  return count;
}

// A mistyped name would otherwise read as "that does not help".
void CheckItApplies(const std::vector<workflow::PolicyRule>& rules, const Recording& recording) {
  const auto applies = [&](const workflow::PolicyRule& rule) { return recording.IsNamedBy(rule); };
  if (rules.empty() || std::ranges::any_of(rules, applies)) return;
  throw Error(Error::kInvalid, "the policy names no job of this run; check '{}'", rules[0].pattern);
}

std::vector<Pool> Resized(std::vector<Pool> pools, const WhatIf& what_if) {
  for (const auto& [label, count] : what_if.gpus) {
    Pool& pool = Merged(pools, label);
    pool.gpus = pool.slots = Counted(count, 256, "GPUs");
  }
  for (const auto& [label, count] : what_if.slots) Merged(pools, label).slots = Counted(count, 100'000, "slots");
  return pools;
}

}  // namespace

Outcome Simulate(const Recording& recording, const WhatIf& what_if) {
  Recording changed = recording;
  if (what_if.policy) changed.spec.policy = *what_if.policy;
  if (what_if.policy) CheckItApplies(*what_if.policy, recording);
  if (what_if.needs_leg) std::ranges::move(FindPairings(changed), std::back_inserter(changed.spec.policy));
  std::vector<model::Sample> samples;
  for (const auto& [identity, job] : recording.jobs) {
    if (job.duration) samples.push_back({identity, "[]", *job.duration});
  }
  const auto history = changed.spec.history = std::make_shared<const scheduler::History>(std::move(samples));
  const std::vector<Pool> pools = Resized(recording.pools, what_if);

  Outcome outcome;
  for (const Pool& pool : pools) outcome.pools.push_back({pool.labels, pool.slots});
  for (const auto& [job, pool] :
       Play(changed, pools, [&](const model::Job& one) { return history->Estimate(one.identity); })) {
    const auto recorded = recording.jobs.find(job.identity);
    if (!job.started_at && job.reason.starts_with("No runner") && recorded != recording.jobs.end() &&
        recorded->second.duration) {
      throw Error(Error::kInvalid, "'{}' could not run: {}", job.name, job.reason);
    }
    if (!job.started_at) continue;
    PoolUse& use = outcome.pools[pool];
    const Duration wait = *job.started_at - *job.ready_at, end = job.completed_at->time_since_epoch();
    ++use.jobs;
    use.busy_ms += *job.completed_at - *job.started_at;
    use.waiting_ms += wait;
    use.longest_wait_ms = std::max(use.longest_wait_ms, wait);
    use.first_result_ms = std::min(use.first_result_ms.value_or(end), end);
    outcome.waiting_ms += wait;
    outcome.wall_ms = std::max(outcome.wall_ms, end);
  }
  for (PoolUse& use : outcome.pools)
    use.use = std::chrono::duration<double>(use.busy_ms) / (std::max(outcome.wall_ms, Duration(1)) * use.slots);
  return outcome;
}

Report Compare(const Recording& recording, const WhatIf& what_if) {
  return {.baseline = Simulate(recording, {}),
          .what_if = what_if.empty() ? std::nullopt : std::optional(Simulate(recording, what_if))};
}

}  // namespace weft::simulation
