#pragma once

#include <string>
#include <vector>

#include "runner/container/engine.h"

// This machine's Node.js, lent to job containers that have none.
namespace weft::runner {

// The engine's options that mount every Node.js which the job's actions may ask for, with its libraries.
Words NodeMounts(const Job& job);

// Ways to start that `node` inside, the best first.
std::vector<Words> MountedNodeCommands(const std::string& node);

}  // namespace weft::runner
