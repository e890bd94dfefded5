#pragma once

#include <memory>
#include <vector>

#include "runner/step_run.h"

namespace weft::runner {

// Fetches the remote actions that the steps use, so that a missing one fails the job before its work and not after.
// Returns their `pre` stages.
std::vector<ExtraStep> PrepareActions(const std::shared_ptr<Scope>& scope, const std::vector<workflow::Step>& steps);

// A `uses` step.
void RunAction(StepRun& run);

}  // namespace weft::runner
