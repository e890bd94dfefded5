#include "scheduler/fleet.h"

#include <fnmatch.h>

#include <algorithm>

#include "weft/base/text.h"

namespace weft::scheduler {
namespace {

// Labels can come from expressions, so a long-lived daemon meets new sets without end.
constexpr size_t kMostIdlePools = 256;

Demand PoolKey(const Leg& leg) {
  Demand demand{ToLower(leg.node->scope->run->spec.root.origin.repo)};
  demand.labels.reserve(leg.job.labels.size());
  for (const std::string& label : leg.job.labels) demand.labels.push_back(ToLower(label));
  std::ranges::sort(demand.labels);
  return demand;
}

// `ubuntu-*` must not make an x86 machine pass for GitHub's ubuntu-24.04-arm.
bool Offers(const Runner& runner, const std::string& label) {
  const auto has = [&](const std::string& wanted) {
    return std::ranges::any_of(runner.labels, [&](const std::string& own) { return EqualsIgnoreCase(own, wanted); });
  };
  if (has(label)) return true;
  if (fnmatch("ubuntu-*-arm*", label.c_str(), FNM_CASEFOLD) == 0 && !has("arm64")) return false;
  return std::ranges::any_of(
      runner.labels, [&](const std::string& own) { return fnmatch(own.c_str(), label.c_str(), FNM_CASEFOLD) == 0; });
}

bool WorksFor(const Runner& runner, const Demand& demand) { return runner.repo.empty() || runner.repo == demand.repo; }

bool Fits(const Runner& runner, const Demand& demand) {
  return WorksFor(runner, demand) &&
         std::ranges::all_of(demand.labels, [&](const std::string& label) { return Offers(runner, label); });
}

std::string NameLabels(const std::vector<std::string>& labels) {
  std::vector<std::string> quoted;
  quoted.reserve(labels.size());
  for (const std::string& label : labels) quoted.push_back(fmt::format("'{}'", label));
  return fmt::format("the label{} {}", labels.size() == 1 ? "" : "s", ListInWords(quoted));
}

}  // namespace

Runner& Fleet::Named(const std::string& name) { return runners_.try_emplace(name, Runner{.name = name}).first->second; }

Runner* Fleet::Find(const std::string& name) {
  const auto found = runners_.find(name);
  return found != runners_.end() ? &found->second : nullptr;
}

void Fleet::Attach(Runner& runner, Pool& pool) {
  if (!runner.online || !runner.pause.empty() || !Fits(runner, pool.demand)) return;
  runner.pools.push_back(&pool);
  pool.working_slots += runner.slots;
  if (runner.offered > 0) pool.free.insert(&runner);
}

void Fleet::Connect(Runner& runner, std::vector<std::string> labels, int slots) {
  Disconnect(runner);
  runner.labels = std::move(labels);
  runner.slots = slots;
  runner.online = true;
  for (auto& [key, pool] : pools_) Attach(runner, pool);
  Recount(runner);
}

void Fleet::Disconnect(Runner& runner) {
  runner.online = false;
  Recount(runner);
  for (Pool* pool : std::exchange(runner.pools, {})) pool->working_slots -= runner.slots;
}

void Fleet::Recount(Runner& runner) {
  for (Pool* pool : runner.pools) pool->free.erase(&runner);
  runner.offered = runner.online && runner.pause.empty() ? runner.slots - static_cast<int>(runner.jobs.size()) : 0;
  if (runner.offered <= 0) return;
  for (Pool* pool : runner.pools) pool->free.insert(&runner);
}

void Fleet::DropIdlePools() {
  for (auto& [name, runner] : runners_)
    std::erase_if(runner.pools, [](const Pool* pool) { return pool->queue.empty(); });
  std::erase_if(pools_, [](const auto& entry) { return entry.second.queue.empty(); });
}

void Fleet::Enqueue(Leg& leg) {
  if (pools_.size() - waiting_.size() > kMostIdlePools) DropIdlePools();
  const auto [entry, added] = pools_.try_emplace(PoolKey(leg));
  Pool& pool = entry->second;
  if (added) {
    pool.demand = entry->first;
    for (auto& [name, runner] : runners_) Attach(runner, pool);
  }
  leg.ticket = ++last_ticket_;
  pool.queue.emplace_hint(pool.queue.end(), leg.ticket, &leg);
  waiting_.insert(&pool);
}

void Fleet::Dequeue(const Leg& leg) {
  Pool& pool = pools_.at(PoolKey(leg));
  pool.queue.erase(leg.ticket);
  if (pool.queue.empty()) waiting_.erase(&pool);
}

bool Fleet::Serves(const Leg& leg) const { return pools_.at(PoolKey(leg)).working_slots > 0; }

std::string Fleet::WhyQueued(const Leg& leg) const {
  const std::vector<std::string>& labels = leg.job.labels;
  const Pool& pool = pools_.at(PoolKey(leg));
  if (pool.working_slots > 0) {
    return fmt::format("Waiting for a slot: {} with {} {} taken.",
                       pool.working_slots == 1 ? "the one" : fmt::format("all {}", pool.working_slots),
                       NameLabels(labels), pool.working_slots == 1 ? "is" : "are");
  }
  std::vector<std::string> missing = labels;
  const Runner* idle = nullptr;
  for (const auto& [name, runner] : runners_) {
    if (!WorksFor(runner, pool.demand)) continue;
    if (Fits(runner, pool.demand) && (idle == nullptr || runner.online)) idle = &runner;
    std::erase_if(missing, [&own = runner](const std::string& label) { return own.online && Offers(own, label); });
  }
  if (idle != nullptr) {
    return fmt::format("The runner '{}' has {}, but {}.", idle->name, NameLabels(labels),
                       idle->online ? idle->pause : "is offline");
  }
  return missing.empty() ? fmt::format("No runner has {} together.", NameLabels(labels))
                         : fmt::format("No runner has {}.", NameLabels(missing));
}

std::optional<std::pair<Leg*, Runner*>> Fleet::Match() {
  Pool* best = nullptr;
  for (Pool* pool : waiting_) {
    if (!pool->free.empty() && (best == nullptr || pool->queue.begin()->first < best->queue.begin()->first))
      best = pool;
  }
  if (best == nullptr) return std::nullopt;
  Leg* leg = best->queue.extract(best->queue.begin()).mapped();
  if (best->queue.empty()) waiting_.erase(best);
  return std::pair(leg, *best->free.begin());
}

}  // namespace weft::scheduler
