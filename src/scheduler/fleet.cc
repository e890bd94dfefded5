#include "scheduler/fleet.h"

#include <fnmatch.h>

#include <algorithm>

#include "weft/base/text.h"

namespace weft::scheduler {
namespace {

// Labels can come from expressions, so a long-lived daemon meets new sets without end.
constexpr size_t kMostIdlePools = 256;

std::vector<std::string> PoolKey(const Leg& leg) {
  std::vector<std::string> key;
  key.reserve(leg.job.labels.size());
  for (const std::string& label : leg.job.labels) key.push_back(ToLower(label));
  std::ranges::sort(key);
  return key;
}

bool Offers(const Runner& runner, const std::string& label) {
  return std::ranges::any_of(runner.labels, [&](const std::string& own) {
    return EqualsIgnoreCase(own, label) || fnmatch(own.c_str(), label.c_str(), FNM_CASEFOLD) == 0;
  });
}

bool Fits(const Runner& runner, const std::vector<std::string>& labels) {
  return std::ranges::all_of(labels, [&](const std::string& label) { return Offers(runner, label); });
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
  if (!runner.online || !Fits(runner, pool.labels)) return;
  runner.pools.push_back(&pool);
  pool.slots += runner.slots;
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
  for (Pool* pool : std::exchange(runner.pools, {})) pool->slots -= runner.slots;
}

void Fleet::Recount(Runner& runner) {
  for (Pool* pool : runner.pools) pool->free.erase(&runner);
  runner.offered = runner.online && !runner.draining ? runner.slots - static_cast<int>(runner.jobs.size()) : 0;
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
    pool.labels = entry->first;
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

bool Fleet::Serves(const Leg& leg) const { return pools_.at(PoolKey(leg)).slots > 0; }

std::string Fleet::WhyQueued(const Leg& leg) const {
  const std::vector<std::string>& labels = leg.job.labels;
  if (const int slots = pools_.at(PoolKey(leg)).slots; slots > 0) {
    return fmt::format("Waiting for a slot: {} with {} {} taken.",
                       slots == 1 ? "the one" : fmt::format("all {}", slots), NameLabels(labels),
                       slots == 1 ? "is" : "are");
  }
  std::vector<std::string> missing = labels;
  for (const auto& [name, runner] : runners_) {
    if (Fits(runner, labels)) return fmt::format("The runner '{}' has {}, but is offline.", name, NameLabels(labels));
    std::erase_if(missing, [&own = runner](const std::string& label) { return own.online && Offers(own, label); });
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
