#pragma once

#include "weft/engine/sources.h"
#include "weft/scheduler/effects.h"

namespace weft::engine {

// The answer to Expand. For a job that calls a workflow it may wait for the network. Faults go into the answer.
scheduler::Expanded ExpandJob(const scheduler::Expand& request, Sources& sources);

}  // namespace weft::engine
