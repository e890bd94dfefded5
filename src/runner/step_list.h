#pragma once

#include <memory>
#include <vector>

#include "runner/step_run.h"

namespace weft::runner {

// Runs the steps in order, and returns when the last background step has ended too.
void RunStepList(const std::shared_ptr<Scope>& scope, const std::vector<workflow::Step>& steps);

// Whatever scope it is from, it sees the job's status and decides it.
void RunExtraStep(const ExtraStep& extra);

}  // namespace weft::runner
