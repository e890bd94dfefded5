#include "weft/pools/keeper.h"

#include <set>

#include <spdlog/spdlog.h>

#include "pools/machines.h"
#include "weft/base/text.h"
#include "weft/pools/sizing.h"

namespace weft::pools {
namespace {

constexpr Duration kRound(200);

// A runner that has no jobs and is not back by then is not worth waiting for.
constexpr Duration kLongestAbsence = std::chrono::seconds(3);

// A runner that stays idle for this long beside jobs of its pool cannot take them.
constexpr Duration kLongestMismatch = std::chrono::seconds(5);

}  // namespace

struct Keeper::Impl {
  struct Pool {
    engine::ElasticPool settings;
    BackOff starting;
    std::optional<Time> short_since;

    // Counted in each round.
    int held = 0;  // all its machines
    int live = 0;  // of those, the ones that are not being given back
    std::vector<Machine*> coming;
    std::string stuck;  // why one cannot be stopped
  };

  Impl(engine::Engine& served, net::Endpoint daemon, std::vector<Path> hidden)
      : engine(served),
        machines(served, std::move(daemon), std::move(hidden),
                 [this](const std::string& pool, const std::string& why) { Refuse(pools.at(pool), why); }) {
    for (const engine::ElasticPool& pool : served.settings().elastic_pools) pools[pool.name].settings = pool;
    if (pools.empty() && machines.all.empty()) return;
    Repeat(keeping, [this](auto& /*lock*/) { Keep(); });
    Repeat(watching, [this](auto& lock) { WatchSlurm(lock); });
  }

  void Repeat(Chore& chore, std::function<void(std::unique_lock<std::mutex>&)> work) {
    chore.Start([this, work = std::move(work)](const std::stop_token& /*stop*/) {
      try {
        std::unique_lock lock(machines.mutex);
        work(lock);
        return Chore::For(kRound);
      } catch (const std::exception& error) {
        spdlog::warn("cannot see to the pools: {}", error.what());
        return Chore::For(std::chrono::seconds(5));
      }
    });
  }

  // Slurm's controller is shared, so it is asked seldom: soon after a change, and only about runners that are not here.
  void WatchSlurm(std::unique_lock<std::mutex>& lock) {
    std::optional<Time> latest_change;
    for (const Machine& machine : machines.all) {
      if (Now() - machine.seen_at > 2 * kRound)
        latest_change = std::max(latest_change.value_or(Time()), machine.seen_at);
    }
    if (latest_change && Now() - slurm_asked_at > std::clamp<Duration>((Now() - *latest_change) / 4, Duration(1000),
                                                                       std::chrono::seconds(30))) {
      machines.Reconcile(lock);
      slurm_asked_at = Now();
    }
  }

  static void Refuse(Pool& pool, const std::string& why) {
    if (pool.starting.why() != why) spdlog::warn("the pool '{}' cannot start a runner: {}", pool.settings.name, why);
    pool.starting.Fail(why);
  }

  // Why a machine's runner has not come, once it is time to give up on it.
  static std::string WhyNoShow(const Machine& machine, const Pool* pool) {
    if (pool == nullptr) return "its pool is no more";
    if (machine.is_gone)
      return fmt::format("Slurm's job {} ended before its runner joined; an --output in 'sbatch_flags' shows why",
                         machine.allocation.handle);
    if (!machine.pending_for.empty() || Now() - machine.asked_at < pool->settings.start_timeout) return "";
    return fmt::format("a runner did not join within {} ('start_timeout_seconds')",
                       FormatDuration(pool->settings.start_timeout));
  }

  // Whether to give the machine back. `pool` is null if the settings no longer have it.
  bool IsDone(Machine& machine, Pool* pool, const model::Runner* runner) {
    const auto refuse = [&](const std::string& why) {
      if (pool != nullptr && !why.empty()) Refuse(*pool, why);
      return !why.empty();
    };
    const bool online = runner != nullptr && runner->status == "online";
    if (!machine.has_joined) return refuse(WhyNoShow(machine, pool)) && engine.RetireIfIdle(machine.allocation.name);
    if (machine.is_gone && !online) return true;
    if (runner != nullptr && runner->busy > 0) return false;
    const Duration idle = Now() - machine.busy_at;
    const bool mismatch =
        online && pool != nullptr && pool->short_since && std::min(idle, Now() - *pool->short_since) > kLongestMismatch;
    const bool surplus = pool == nullptr || (idle >= pool->settings.idle && pool->live > pool->settings.min) ||
                         pool->live > pool->settings.max;
    const bool has_left = !online && (Now() - machine.seen_at > kLongestAbsence ||
                                      (pool != nullptr && pool->settings.ephemeral && machine.has_worked));
    if (!(has_left || mismatch || (online && surplus)) || !engine.RetireIfIdle(machine.allocation.name)) return false;
    if (mismatch && !machine.has_worked && Now() - machine.allocation.created_at < std::chrono::hours(1))
      refuse(fmt::format("its runner '{}' could take none of the waiting jobs{}", machine.allocation.name,
                         runner->paused.empty() ? "" : ", as " + runner->paused));
    return true;
  }

  void Observe(Machine& machine, Pool* pool, const model::Runner* runner) {
    if (runner != nullptr && runner->status == "online") machine.seen_at = Now();
    const bool joins = !machine.has_joined && (runner != nullptr || joined_names.contains(machine.allocation.name));
    // One that came and went between two rounds has had a job.
    const bool works = runner != nullptr ? runner->busy > 0 : joins;
    if (joins || works) machine.busy_at = Now();
    if (joins) machine.seen_at = Now();
    if (pool != nullptr && !machine.has_worked && (works || (joins && !pool->short_since))) pool->starting.Succeed();
    machine.has_joined = machine.has_joined || joins;
    machine.has_worked = machine.has_worked || works;
  }

  void ReviewMachines(const std::vector<model::Runner>& runners) {
    std::map<std::string_view, const model::Runner*> by_name;
    for (const model::Runner& runner : runners) by_name[runner.name] = &runner;
    for (auto& [name, pool] : pools)
      std::tie(pool.held, pool.live, pool.coming, pool.stuck) = std::tuple(0, 0, std::vector<Machine*>(), "");
    const auto pool_of = [&](const Machine& machine) {
      return pools.contains(machine.allocation.pool) ? &pools[machine.allocation.pool] : nullptr;
    };
    for (const Machine& machine : machines.all) {
      if (Pool* pool = pool_of(machine))
        std::tie(pool->held, pool->live) = std::pair(pool->held + 1, pool->live + (machine.allocation.ending ? 0 : 1));
    }
    for (Machine& machine : machines.all) {
      Pool* pool = pool_of(machine);
      const bool was_ending = machine.allocation.ending;
      if (!was_ending) Observe(machine, pool, by_name[machine.allocation.name]);
      if (!machine.at_engine && (was_ending || IsDone(machine, pool, by_name[machine.allocation.name])))
        machines.End(machine);
      if (pool == nullptr) continue;
      if (machine.allocation.ending && !was_ending) --pool->live;
      if (!machine.allocation.ending && !machine.has_joined) pool->coming.push_back(&machine);
      if (!machine.stopping.why().empty()) pool->stuck = machine.stopping.why();
    }
  }

  void Resize(const std::vector<scheduler::Shortage>& shortages) {
    std::map<std::string, PoolRoom> rooms;
    for (const auto& [name, pool] : pools) {
      // After a refusal, one start at a time finds out whether the engine is back.
      const int most = pool.starting.why().empty() ? INT32_MAX : pool.starting.IsOver() && pool.coming.empty() ? 1 : 0;
      rooms[name] = {static_cast<int>(pool.coming.size()), std::clamp(pool.settings.max - pool.held, 0, most)};
    }
    for (const auto& [name, for_jobs] : RunnersWanted(shortages, rooms)) {
      Pool& pool = pools[name];
      const auto [coming, spare] = rooms[name];
      const int wanted = std::max(for_jobs, pool.settings.min - (pool.live - coming));
      for (int more = std::min(wanted - coming, spare); more > 0; --more, ++pool.held) machines.Start(pool.settings);
      // Those that Slurm has not placed cost nothing to withdraw. Others are nearly here, and leave once idle.
      for (int i = coming - 1; i >= std::max(wanted, 0); --i) {
        Machine& machine = *pool.coming[i];
        if (!machine.at_engine && !machine.pending_for.empty() && engine.RetireIfIdle(machine.allocation.name))
          machines.End(machine);
      }
    }
  }

  static std::string NewsOf(const Pool& pool) {
    const std::string start = fmt::format("The pool '{}'", pool.settings.name);
    if (!pool.starting.why().empty())
      return fmt::format("{} cannot start a runner, and tries again within {}: {}", start,
                         FormatDuration(pool.starting.pause()), pool.starting.why());
    const auto pending =
        std::ranges::find_if(pool.coming, [](const Machine* machine) { return !machine->pending_for.empty(); });
    if (pending != pool.coming.end())
      return fmt::format("{} waits for Slurm, which says: {}.", start, (*pending)->pending_for);
    if (!pool.coming.empty() || pool.held < pool.settings.max) return "";
    return fmt::format("{} is at its 'max' of {}{}", start, pool.settings.max,
                       pool.stuck.empty() ? "." : ", and cannot stop a runner: " + pool.stuck);
  }

  void Keep() {
    joined_names.clear();
    if (std::ranges::any_of(machines.all, [](const Machine& machine) { return !machine.has_joined; })) {
      for (const store::Allocation& allocation : engine.store().Read().Allocations()) {
        if (!allocation.session.empty()) joined_names.insert(allocation.name);
      }
    }
    const engine::Engine::Survey survey = engine.SurveyFleet(news);
    std::set<std::string> short_pools;
    for (const scheduler::Shortage& shortage : survey.shortages) {
      for (const auto& [name, at_once] : shortage.pools) short_pools.insert(name);
    }
    for (auto& [name, pool] : pools)
      pool.short_since = short_pools.contains(name) ? std::optional(pool.short_since.value_or(Now())) : std::nullopt;
    ReviewMachines(survey.runners);
    Resize(survey.shortages);
    for (auto& [name, pool] : pools) news[name] = NewsOf(pool);
  }

  engine::Engine& engine;
  std::map<std::string, Pool> pools;
  Machines machines;
  std::set<std::string> joined_names;
  std::map<std::string, std::string> news;
  Time slurm_asked_at;
  Chore keeping, watching;
};

Keeper::Keeper(engine::Engine& engine, net::Endpoint daemon, std::vector<Path> hidden)
    : impl_(std::make_unique<Impl>(engine, std::move(daemon), std::move(hidden))) {}

Keeper::~Keeper() = default;

}  // namespace weft::pools
