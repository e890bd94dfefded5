#pragma once

#include "weft/workflow/workflow.h"

namespace weft::workflow {

/// Fills each job's `needs`, and reports unknown jobs and cycles.
void LinkNeeds(Workflow& workflow, Diagnostics& diagnostics);

}  // namespace weft::workflow
