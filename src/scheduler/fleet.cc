// The fleet's runners.
#include "scheduler/fleet.h"

#include <algorithm>

namespace weft::scheduler {

Fleet::Fleet(const Options& options) : options_(options) {
  for (const NamedPool& pool : options.pools) {
    if (pool.recruit) recruits_.push_back({&pool, OfferOf(*pool.recruit, options.pools)});
  }
}

Runner& Fleet::Named(const std::string& name) {
  const auto [entry, added] = runners_.try_emplace(name);
  if (added) static_cast<RunnerJoined&>(entry->second) = {.name = name, .slots = 0};
  return entry->second;
}

Runner* Fleet::Find(const std::string& name) {
  const auto found = runners_.find(name);
  return found != runners_.end() ? &found->second : nullptr;
}

void Fleet::Forget(Runner& runner) {
  for (auto& [repo, account] : accounts_) std::erase(account.warm, &runner);
  runners_.erase(runners_.find(runner.name));
}

void Fleet::Detach(Runner& runner) {
  Kind* kind = std::exchange(runner.kind, nullptr);
  if (kind == nullptr) return;
  runner.among_free.unlink();
  kind->slots -= runner.slots;
  std::erase(kind->runners, &runner);
  if (!kind->runners.empty()) return MarkPromising(*kind);
  for (auto& [demand, queue] : queues_) {
    if (std::erase(queue.kinds, kind) > 0 && queue.kinds.size() == 1) MarkPromising(*queue.kinds[0]);  // see Shuns
  }
  std::erase(promising_, kind);
  kinds_.erase(runner.offer);
}

void Fleet::Attach(Runner& runner) {
  runner.offer = OfferOf(runner, options_.pools);
  if (!runner.online || !runner.WhyPaused().empty()) return;
  LearnOfRecruits(runner);
  const auto [entry, added] = kinds_.try_emplace(runner.offer);
  Kind& kind = *(runner.kind = &entry->second);
  kind.offer = &entry->first;
  if (added) kind.number = kind_numbers_.try_emplace(runner.offer, kind_numbers_.size() + 1).first->second;
  kind.runners.push_back(&runner);
  kind.slots += runner.slots;
  for (auto queue = queues_.begin(); added && queue != queues_.end(); ++queue) {
    if (!Fits(runner.offer, queue->first)) continue;
    queue->second.kinds.push_back(&kind);
    if (!queue->second.lanes.empty()) kind.waiting.push_back(&queue->second);
  }
  Recount(runner);
}

void Fleet::Recount(Runner& runner) {
  if (runner.kind == nullptr) return;
  runner.among_free.unlink();
  runner.free_slots = runner.slots - static_cast<int>(runner.jobs.size());
  if (runner.free_slots > 0) runner.kind->free.insert(runner);
  MarkPromising(*runner.kind);
}

void Fleet::MarkPromising(Kind& kind) {
  if (!kind.free.empty() && !std::exchange(kind.promising, true)) promising_.push_back(&kind);
}

void Fleet::Occupy(Runner& runner, JobId job, Hold hold) {
  runner.jobs.try_emplace(job, std::move(hold));
  Recount(runner);
}

bool Fleet::Vacate(Runner& runner, JobId job) {
  if (runner.jobs.erase(job) == 0) return false;
  Recount(runner);
  return true;
}

std::vector<const Kind*> Fleet::KindsFor(const Demand& demand) const {
  std::vector<const Kind*> fitting;
  for (const auto& [offer, kind] : kinds_) {
    if (Fits(offer, demand)) fitting.push_back(&kind);
  }
  return fitting;
}

}  // namespace weft::scheduler
