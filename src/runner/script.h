#pragma once

#include "runner/step_run.h"

namespace weft::runner {

// A `run` step.
void RunScript(StepRun& run);

}  // namespace weft::runner
