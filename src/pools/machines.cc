#include "pools/machines.h"

#include <set>

#include <spdlog/spdlog.h>

#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::pools {

Machines::Machines(engine::Engine& engine, net::Endpoint daemon, std::vector<Path> hidden,
                   std::function<void(const std::string&, const std::string&)> on_refusal)
    : engine_(engine), daemon_(std::move(daemon)), hidden_(std::move(hidden)), on_refusal_(std::move(on_refusal)) {
  for (store::Allocation& allocation : engine.store().Read().Allocations()) {
    const bool has_joined = !allocation.session.empty();
    all.push_back({.allocation = std::move(allocation), .has_joined = has_joined, .has_worked = has_joined});
  }
}

// Returns why it failed. The machine may have started even so.
std::string Machines::Launch(const engine::ElasticPool& pool, store::Allocation& allocation) try {
  store::Store& store = engine_.store();
  store.Commit([&](store::Writer& writer) { writer.PutAllocation(allocation); });
  const net::Endpoint daemon{daemon_.url, engine_.tokens().Add({allocation.name, model::Role::kRunner, "", Now()}),
                             daemon_.pin};
  const ScratchPath script(store.ScratchFolder());
  WritePrivateFile(script.path(), RunnerScript(pool, allocation.name, daemon, hidden_));
  const runner::CommandResult started = StartMachine(allocation, daemon, script.path());
  const std::vector<std::string> lines = SplitList(started.output, "\n");
  allocation.handle = lines.empty() || !started.ok ? "" : lines.back().substr(0, 1000);
  store.Write([allocation](store::Writer& writer) { writer.PutAllocation(allocation); }, {});
  return ReplaceAll(started.fault, daemon.token, "***");
} catch (const std::exception& error) {
  return error.what();
}

void Machines::Start(const engine::ElasticPool& pool) {
  Machine& machine = all.emplace_back(
      Machine{{fmt::format("{}-{}", pool.name, Hex(RandomBytes(4))), pool.name, pool.launcher, Now()}, true});
  spdlog::info("the pool '{}' asks for the runner '{}'", pool.name, machine.allocation.name);
  starters_.Post([this, &pool, &machine, allocation = machine.allocation]() mutable {
    const std::string fault = Launch(pool, allocation);
    const std::lock_guard lock(mutex);
    machine.allocation = allocation;
    machine.at_engine = false;
    machine.asked_at = Now();
    if (fault.empty()) return;
    on_refusal_(pool.name, fault);
    if (engine_.RetireIfIdle(allocation.name)) End(machine);
  });
}

// Returns why it failed.
std::string Machines::Dismantle(const store::Allocation& allocation) try {
  store::Store& store = engine_.store();
  store.Commit([&](store::Writer& writer) { writer.PutAllocation(allocation); });  // from here on, its token is refused
  engine_.WriteOff(allocation.name);
  const runner::CommandResult stopped = StopMachine(allocation);
  const std::vector<model::Token> tokens = engine_.tokens().List();
  if (std::ranges::count(tokens, allocation.name, &model::Token::name) > 0) engine_.Revoke(allocation.name);
  if (stopped.ok) store.Commit([&](store::Writer& writer) { writer.RemoveAllocation(allocation.name); });
  return stopped.fault;
} catch (const std::exception& error) {
  return error.what();
}

void Machines::End(Machine& machine) {
  machine.allocation.ending = true;
  if (!machine.stopping.IsOver()) return;
  machine.at_engine = true;
  stoppers_.Post([this, &machine, allocation = machine.allocation] {
    const std::string fault = Dismantle(allocation);
    const std::lock_guard lock(mutex);
    machine.at_engine = false;
    if (fault.empty()) {
      spdlog::info("the pool '{}' has given back the runner '{}'", allocation.pool, allocation.name);
      return void(all.remove_if([&](const Machine& one) { return &one == &machine; }));
    }
    if (machine.stopping.why().empty())
      spdlog::error("cannot stop the runner '{}', and will keep trying: {}", allocation.name, fault);
    machine.stopping.Fail(fault);
  });
}

void Machines::Reconcile(std::unique_lock<std::mutex>& lock) {
  // One without a handle was cut off by a restart, and its sbatch may be at work still.
  const auto is_submitted = [](const Machine& machine) {
    return machine.allocation.launcher.slurm && !machine.at_engine && !machine.allocation.ending &&
           (!machine.allocation.handle.empty() || Now() - machine.allocation.created_at > std::chrono::minutes(1));
  };
  std::map<std::vector<std::string>, std::set<std::string>> by_prefix;
  for (const Machine& machine : all) {
    if (is_submitted(machine)) by_prefix[machine.allocation.launcher.prefix].insert(machine.allocation.name);
  }
  for (const auto& [prefix, names] : by_prefix) {
    lock.unlock();
    const std::optional<SlurmJobs> jobs = AskSlurm(prefix);
    lock.lock();
    for (Machine& machine : all) {
      if (!jobs || !names.contains(machine.allocation.name)) continue;
      const auto job = jobs->find(machine.allocation.name);
      machine.is_gone = job == jobs->end();
      machine.pending_for = machine.is_gone ? "" : job->second;
      if (!machine.pending_for.empty()) machine.asked_at = Now();
    }
  }
}

}  // namespace weft::pools
