#include "engine/pool_settings.h"

#include <algorithm>
#include <cmath>

#include <re2/re2.h>

#include "weft/base/text.h"
#include "weft/workflow/policy.h"

namespace weft::engine {
namespace {

using workflow::Node;

double NumberIn(const Node& pool, const char* key, double usual) {
  const Node* node = pool.Find(key);
  return node != nullptr ? node->scalar.ToNumber() : usual;
}

// Keys that would be silently ignored.
void CheckKeysFitEngine(const workflow::Entry& entry, workflow::Diagnostics& diagnostics) {
  static const RE2 kOfAny("labels|fallback|fallback_after_seconds|preemptible|engine"),
      kOfSlurm("partition|sbatch_flags|prefix"), kOfCommand("start|stop"), kPlainName(R"([A-Za-z0-9][\w.-]{0,39})");
  const std::string engine = TextOf(entry.value.Find("engine"));
  for (const auto& [key, value] : entry.value.entries) {
    const std::string name = key.text();
    const std::string needed = RE2::FullMatch(name, kOfSlurm)     ? "slurm"
                               : RE2::FullMatch(name, kOfCommand) ? "command"
                                                                  : "";
    if (name == "runners" && !engine.empty())
      diagnostics.Add(key.Fault("a pool with an 'engine' names its runners itself"));
    if (name == "runners" || RE2::FullMatch(name, kOfAny) || (needed.empty() ? !engine.empty() : engine == needed))
      continue;
    diagnostics.Add(key.Fault(
        fmt::format("'{}' needs 'engine: {}'", name, needed.empty() ? "slurm' or 'engine: command" : needed)));
  }
  if (engine.empty()) return;
  if (!RE2::FullMatch(entry.key.text(), kPlainName))
    diagnostics.Add(
        entry.key.Fault("its runners are named after it, so use up to 40 letters, digits and any of - _ ."));
  for (const char* key : engine == "command" ? std::vector{"max", "start", "stop"} : std::vector{"max"}) {
    if (entry.value.Find(key) == nullptr) diagnostics.Add(entry.key.Fault(fmt::format("this pool needs '{}'", key)));
  }
  for (const char* key : {"min", "max", "slots", "gpus", "cpus", "time_limit_minutes"}) {
    if (const double number = NumberIn(entry.value, key, 0); number != std::floor(number))
      diagnostics.Add(entry.value.Find(key)->Fault(fmt::format("'{}' must be a whole number", key)));
  }
}

// What a new runner will offer. Cores and memory that are not given may be anything.
scheduler::RunnerJoined ReadRecruit(const Node& node, const scheduler::NamedPool& pool, bool ephemeral,
                                    workflow::Diagnostics& diagnostics) {
  const auto gpus = static_cast<int>(NumberIn(node, "gpus", 0));
  scheduler::RunnerJoined recruit{.name = pool.name + "-00000000",
                                  .labels = pool.labels,
                                  .slots = static_cast<int>(NumberIn(node, "slots", ephemeral ? 1 : std::max(gpus, 1))),
                                  .hardware = {{}, NumberIn(node, "cpus", 1e6), INT64_MAX >> 20}};
  for (int gpu = 0; gpu < gpus; ++gpu) recruit.hardware.gpus.push_back(std::to_string(gpu));
  recruit.labels.insert(recruit.labels.end(), {pool.name, "self-hosted", "linux"});
  if (gpus > 0) recruit.labels.emplace_back("gpu");
  if (ephemeral && recruit.slots > 1) diagnostics.Add(node.Find("slots")->Fault("an 'ephemeral' runner has one slot"));
  if (const Node* memory = node.Find("memory")) {
    recruit.hardware.memory_bytes = workflow::ParseMemory(memory->text()).value_or(0);
    if (recruit.hardware.memory_bytes == 0) diagnostics.Add(memory->Fault("give a size with its unit, such as 64GB"));
  }
  return recruit;
}

ElasticPool ReadElasticPool(const Node& node, scheduler::NamedPool& named, workflow::Diagnostics& diagnostics) {
  constexpr double kUsualSlurmMinutes = 480;
  const bool slurm = TextOf(node.Find("engine")) == "slurm";
  ElasticPool pool{named.name,
                   static_cast<int>(NumberIn(node, "min", 0)),
                   static_cast<int>(NumberIn(node, "max", 1e6)),
                   TextOf(node.Find("ephemeral")) == "true",
                   FromSeconds(NumberIn(node, "idle_seconds", 120)),
                   FromSeconds(NumberIn(node, "start_timeout_seconds", 600)),
                   node.Find("program") != nullptr ? TextOf(node.Find("program"))
                                                   : std::filesystem::read_symlink("/proc/self/exe").string(),
                   {},
                   {slurm, TextsOf(node.Find("prefix")), {}, TextOf(node.Find("start")), TextOf(node.Find("stop"))}};
  if (pool.min > pool.max) diagnostics.Add(node.Find("min")->Fault("'min' is more than 'max'"));
  named.runners = {named.name + "-" + ReplaceAll("xxxxxxxx", "x", "[0-9a-f]")};
  const scheduler::RunnerJoined& recruit = named.recruit.emplace(ReadRecruit(node, named, pool.ephemeral, diagnostics));
  std::vector<std::string>&runner = pool.runner_flags, &sbatch = pool.launcher.sbatch_flags;
  runner = {"--disposable", pool.ephemeral ? "--ephemeral" : fmt::format("--slots={}", recruit.slots),
            fmt::format("--labels={}", fmt::join(recruit.labels, ","))};
  if (const double minutes = NumberIn(node, "time_limit_minutes", slurm ? kUsualSlurmMinutes : 0); minutes > 0) {
    runner.push_back(fmt::format("--time-limit={:.0f}", 60 * minutes));
    sbatch.push_back(fmt::format("--time={:.0f}", minutes));
    named.recruit_lasts =
        FromSeconds(60 * minutes) * 19 / 20;  // so that a job which fits still does when its runner joins
  }
  if (node.Find("cpus") != nullptr) {
    runner.push_back(fmt::format("--cpus={}", recruit.hardware.cpus));
    sbatch.push_back(fmt::format("--cpus-per-task={}", recruit.hardware.cpus));
  }
  if (node.Find("memory") != nullptr) {
    runner.push_back("--memory=" + TextOf(node.Find("memory")));
    sbatch.push_back(fmt::format("--mem={}M", recruit.hardware.memory_bytes >> 20));
  }
  if (!recruit.hardware.gpus.empty()) sbatch.push_back(fmt::format("--gres=gpu:{}", recruit.hardware.gpus.size()));
  if (const Node* partition = node.Find("partition")) sbatch.push_back("--partition=" + partition->text());
  std::ranges::move(TextsOf(node.Find("runner_flags")), std::back_inserter(runner));
  for (const std::string& flag : TextsOf(node.Find("sbatch_flags"))) {
    if (flag.starts_with("--cluster=") || flag.starts_with("--clusters") || flag.starts_with("-M"))
      diagnostics.Add(node.Find("sbatch_flags")
                          ->Fault("squeue and scancel need the cluster too: use 'prefix: [env, SLURM_CLUSTERS=NAME]'"));
  }
  std::ranges::move(TextsOf(node.Find("sbatch_flags")), std::back_inserter(sbatch));
  return pool;
}

}  // namespace

workflow::Schema::Ptr PoolsSchema() {
  using namespace workflow::schema;
  return MapOf(Mapping("a pool", {{"labels", OneOrMore(Word())},
                                  {"runners", OneOrMore(Word())},
                                  {"fallback", Word()},
                                  {"fallback_after_seconds", Number(0, 1e9)},
                                  {"preemptible", Boolean()},
                                  {"engine", Choice({"slurm", "command"})},
                                  {"min", Number(0, 10'000)},
                                  {"max", Number(0, 10'000)},
                                  {"slots", Number(1, 1024)},
                                  {"gpus", Number(0, 256)},
                                  {"cpus", Number(1, 100'000)},
                                  {"memory", Word()},
                                  {"time_limit_minutes", Number(1, 1e6)},
                                  {"ephemeral", Boolean()},
                                  {"idle_seconds", Number(0, 1e9)},
                                  {"start_timeout_seconds", Number(0.1, 1e9)},
                                  {"program", Word()},
                                  {"runner_flags", ListOf(Word())},
                                  {"partition", Word()},
                                  {"sbatch_flags", ListOf(Word())},
                                  {"prefix", ListOf(Word())},
                                  {"start", Word()},
                                  {"stop", Word()}}));
}

void ReadPools(const Node* pools, Settings& settings, workflow::Diagnostics& diagnostics) {
  for (const workflow::Entry& entry : EntriesOf(pools)) {
    const auto& [name, pool] = entry;
    const Node *fallback = pool.Find("fallback"), *after = pool.Find("fallback_after_seconds");
    settings.pools.push_back({name.text(), TextsOf(pool.Find("labels")), TextsOf(pool.Find("runners")),
                              TextOf(fallback), FromSeconds(NumberIn(pool, "fallback_after_seconds", 600)),
                              TextOf(pool.Find("preemptible")) == "true"});
    std::vector<std::string> others;
    for (const workflow::Entry& other : EntriesOf(pools)) others.push_back(other.key.text());
    std::erase(others, name.text());
    if (fallback != nullptr && std::ranges::find(others, fallback->text()) == others.end()) {
      diagnostics.Add(fallback->Fault(
          fmt::format("there is no other pool '{}'{}", fallback->text(), DidYouMean(fallback->text(), others))));
    }
    if (fallback == nullptr && after != nullptr) diagnostics.Add(after->Fault("this needs a 'fallback' to go with it"));
    CheckKeysFitEngine(entry, diagnostics);
    if (pool.Find("engine") != nullptr)
      settings.elastic_pools.push_back(ReadElasticPool(pool, settings.pools.back(), diagnostics));
  }
}

}  // namespace weft::engine
