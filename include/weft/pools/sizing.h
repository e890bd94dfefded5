#pragma once

#include <map>
#include <string>
#include <vector>

#include "weft/scheduler/scheduler.h"

namespace weft::pools {

struct PoolRoom {
  int coming = 0;  ///< Runners that have been asked for, and have not joined.
  int spare = 0;   ///< How many more it may ask for now.
};

/// How many new runners each pool should have on their way for the waiting jobs, with those that it has. Jobs count
/// first on runners that are coming; what their best pool has no room for goes to the next.
std::map<std::string, int> RunnersWanted(const std::vector<scheduler::Shortage>& shortages,
                                         const std::map<std::string, PoolRoom>& rooms);

}  // namespace weft::pools
