#pragma once

#include "weft/engine/variables.h"
#include "weft/protocol/messages.h"
#include "weft/scheduler/effects.h"

namespace weft::engine {

// All that a runner needs for a job, but its token, with just the secrets that the job names.
protocol::Assignment MakeAssignment(const scheduler::Assign& assign, const Variables& variables, const Keys& keys);

}  // namespace weft::engine
