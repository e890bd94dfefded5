#pragma once

#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "pools/launching.h"
#include "weft/base/chore.h"
#include "weft/base/workers.h"
#include "weft/engine/engine.h"

namespace weft::pools {

struct Machine {
  store::Allocation allocation;
  bool at_engine = false;  // a command for it is under way
  bool has_joined = false;
  bool has_worked = false;
  bool is_gone = false;     // Slurm has no such job
  std::string pending_for;  // Slurm's reason
  Time asked_at = Now();    // or when it was last seen pending
  Time seen_at = Now();     // its runner, by the scheduler
  Time busy_at = Now();
  BackOff stopping = BackOff();
};

// The allocations, with their tokens and the commands that start and stop them. Hold `mutex` for every use.
class Machines {
 public:
  // `on_refusal` hears, under the mutex, that a pool's engine would not start one.
  Machines(engine::Engine& engine, net::Endpoint daemon, std::vector<Path> hidden,
           std::function<void(const std::string& pool, const std::string& why)> on_refusal);

  void Start(const engine::ElasticPool& pool);

  // It is removed once its engine has agreed; until then, call this again. REQUIRES: no command for it is under way.
  void End(Machine& machine);

  // Notes what Slurm has, for the machines that were submitted before it was asked. It lets go of `lock` meanwhile.
  void Reconcile(std::unique_lock<std::mutex>& lock);

  std::mutex mutex;
  std::list<Machine> all;  // oldest first

 private:
  std::string Launch(const engine::ElasticPool& pool, store::Allocation& allocation);
  std::string Dismantle(const store::Allocation& allocation);

  engine::Engine& engine_;
  const net::Endpoint daemon_;
  const std::vector<Path> hidden_;
  const std::function<void(const std::string&, const std::string&)> on_refusal_;
  Workers starters_{8}, stoppers_{8};
};

}  // namespace weft::pools
