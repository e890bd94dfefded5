#pragma once

#include "weft/engine/keys.h"
#include "weft/engine/variables.h"
#include "weft/protocol/messages.h"
#include "weft/scheduler/effects.h"

namespace weft::engine {

// All that a runner needs for a job, with just the secrets that the job names.
protocol::Assignment MakeAssignment(const scheduler::Assign& assign, const Variables& variables, const Keys& keys);

}  // namespace weft::engine
