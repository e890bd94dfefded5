#pragma once

#include "weft/workflow/workflow.h"

namespace weft::workflow {

/// Fills what `on` says, and reports what its schema cannot: bad schedules, filters and choices.
void ReadTriggers(Workflow& workflow, Diagnostics& diagnostics);

}  // namespace weft::workflow
