#pragma once

#include "weft/engine/sources.h"
#include "weft/scheduler/effects.h"

namespace weft::engine {

// The answer to Fetch. It may wait for the network. Faults go into the answer.
scheduler::Fetched FetchCall(const scheduler::Fetch& request, Sources& sources);

}  // namespace weft::engine
