#pragma once

#include <map>
#include <optional>
#include <string>

#include "weft/engine/settings.h"
#include "weft/net/http.h"
#include "weft/runner/command.h"

// Asking an engine for a machine, and giving it back. These wait for the engine.
namespace weft::pools {

// The shell script that runs an allocation's runner. It holds the token, which so shows in no command line.
std::string RunnerScript(const engine::ElasticPool& pool, const std::string& name, const net::Endpoint& daemon,
                         const std::vector<Path>& hidden);

runner::CommandResult StartMachine(const store::Allocation& allocation, const net::Endpoint& daemon,
                                   const Path& script);

// It succeeds for a machine that is gone, or never was.
runner::CommandResult StopMachine(const store::Allocation& allocation);

// Slurm's jobs by their allocations' names: why each is pending, or empty if it is not. Nothing if Slurm does not
// answer.
using SlurmJobs = std::map<std::string, std::string>;
std::optional<SlurmJobs> AskSlurm(const std::vector<std::string>& prefix);

}  // namespace weft::pools
