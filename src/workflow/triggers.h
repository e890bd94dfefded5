#pragma once

#include "weft/workflow/workflow.h"

namespace weft::workflow {

/// Fills what `on` says, and reports what its schema cannot: bad schedules, filters and choices.
void ReadTriggers(Workflow& workflow, Diagnostics& diagnostics);

// schedules.cc: for an entry of `on.schedule`.
void CheckSchedule(const Node& entry, Diagnostics& diagnostics);

}  // namespace weft::workflow
