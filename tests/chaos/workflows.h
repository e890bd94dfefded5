#pragma once

#include <string>

#include "support/dice.h"

namespace weft::scheduler {

/// A workflow without its `on`, for the labels cpu and gpu. Some of its jobs call `callee`, if there is one.
std::string RandomWorkflow(testing::Dice& dice, const std::string& callee);

/// One for such workflows, which asks for up to two GPUs and two CPUs.
std::string RandomPolicy(testing::Dice& dice);

}  // namespace weft::scheduler
