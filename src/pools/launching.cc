#include "pools/launching.h"

#include "weft/base/text.h"

namespace weft::pools {
namespace {

using runner::Words;
using runner::operator+;

constexpr std::string_view kSlurmJobPrefix = "weft-";
constexpr auto kSlurmPatience = std::chrono::minutes(1), kCommandPatience = std::chrono::minutes(10);

std::string Quoted(const std::string& word) { return "'" + ReplaceAll(word, "'", R"('\'')") + "'"; }

runner::Environment AboutMachine(const store::Allocation& allocation) {
  return {{"WEFT_RUNNER_NAME", allocation.name}, {"WEFT_POOL", allocation.pool}, {"WEFT_HANDLE", allocation.handle}};
}

}  // namespace

std::string RunnerScript(const engine::ElasticPool& pool, const std::string& name, const net::Endpoint& daemon,
                         const std::vector<Path>& hidden) {
  Words words = Words{pool.program, "runner", "--name=" + name} + pool.runner_flags;
  for (const Path& path : hidden) words.push_back("--hide=" + path.string());
  std::ranges::transform(words, words.begin(), Quoted);
  return fmt::format("#!/bin/sh\nexport WEFT_URL={} WEFT_PIN={} WEFT_TOKEN={}\nexec {}\n", Quoted(daemon.url),
                     Quoted(daemon.pin), Quoted(daemon.token), fmt::join(words, " "));
}

runner::CommandResult StartMachine(const store::Allocation& allocation, const net::Endpoint& daemon,
                                   const Path& script) {
  const store::Launcher& launcher = allocation.launcher;
  if (launcher.slurm) {
    // A token serves one start, so Slurm must not start it again. The name comes last, where no flag can change it.
    const Words sbatch = {"sbatch", "--parsable", "--nodes=1", "--no-requeue", "--chdir=/", "--output=/dev/null"};
    const Words name = {fmt::format("--job-name={}{}", kSlurmJobPrefix, allocation.name)};
    return runner::RunCommand(launcher.prefix + sbatch + launcher.sbatch_flags + name, kSlurmPatience, {}, script);
  }
  runner::Environment environment = AboutMachine(allocation);
  environment.insert({{"WEFT_URL", daemon.url}, {"WEFT_PIN", daemon.pin}, {"WEFT_TOKEN", daemon.token}});
  return runner::RunCommand({"sh", "-ec", launcher.start}, kCommandPatience, environment, script);
}

runner::CommandResult StopMachine(const store::Allocation& allocation) {
  const store::Launcher& launcher = allocation.launcher;
  if (!launcher.slurm)
    return runner::RunCommand({"sh", "-ec", launcher.stop}, kCommandPatience, AboutMachine(allocation));
  return runner::RunCommand(
      launcher.prefix + Words{"scancel", "--quiet", fmt::format("--name={}{}", kSlurmJobPrefix, allocation.name)},
      kSlurmPatience);
}

std::optional<SlurmJobs> AskSlurm(const std::vector<std::string>& prefix) {
  const runner::CommandResult listed =
      runner::RunCommand(prefix + Words{"squeue", "--me", "--all", "--noheader", "--format=%j,%T,%r"}, kSlurmPatience);
  if (!listed.ok) return std::nullopt;
  SlurmJobs jobs;
  for (const std::string& line : SplitList(listed.output, "\n")) {
    const Words fields = SplitList(line, ",");
    if (fields.size() < 3 || !fields[0].starts_with(kSlurmJobPrefix)) continue;
    jobs[fields[0].substr(kSlurmJobPrefix.size())] =
        fields[1] == "PENDING" || fields[1] == "CONFIGURING" ? fields[2] : "";
  }
  return jobs;
}

}  // namespace weft::pools
