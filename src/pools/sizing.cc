#include "weft/pools/sizing.h"

#include <algorithm>
#include <cmath>

namespace weft::pools {

std::map<std::string, int> RunnersWanted(const std::vector<scheduler::Shortage>& shortages,
                                         const std::map<std::string, PoolRoom>& rooms) {
  constexpr double kRounding = 1e-6;
  std::map<std::string, double> taken;  // jobs of several kinds may share a runner
  for (const scheduler::Shortage& shortage : shortages) {
    auto jobs = static_cast<double>(shortage.jobs);
    for (const bool may_ask : {false, true}) {
      if (shortage.fallen_back && !may_ask) continue;
      for (const auto& [pool, at_once] : shortage.pools) {
        const PoolRoom& room = rooms.at(pool);
        const double runners =
            std::clamp(room.coming + (may_ask ? room.spare : 0) - taken[pool], 0.0, std::max(jobs, 0.0) / at_once);
        taken[pool] += runners;
        jobs -= runners * at_once;
      }
    }
  }
  std::map<std::string, int> wanted;
  for (const auto& [pool, room] : rooms) wanted[pool] = static_cast<int>(std::ceil(taken[pool] - kRounding));
  return wanted;
}

}  // namespace weft::pools
