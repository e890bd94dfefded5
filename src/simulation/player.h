#pragma once

#include <functional>
#include <map>
#include <vector>

#include "weft/simulation/recording.h"

namespace weft::simulation {

struct PlayedJob {
  model::Job job;
  size_t pool = 0;
};

// Runs the scheduler to the run's end, with each job taking the time that `time_of` gives it. The run starts at Time().
std::vector<PlayedJob> Play(const Recording& recording, const std::vector<Pool>& pools,
                            const std::function<Duration(const model::Job&)>& time_of);

}  // namespace weft::simulation
