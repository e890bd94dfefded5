#pragma once

#include "weft/workflow/workflow.h"

namespace weft::runner {

/// Warns of inputs that the built-in actions lack, or need and are not given.
void LintBuiltinActions(const workflow::Workflow& workflow, workflow::Diagnostics& diagnostics);

}  // namespace weft::runner
