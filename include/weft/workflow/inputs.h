#pragma once

#include "weft/expr/expression.h"
#include "weft/workflow/workflow.h"

namespace weft::workflow {

/// The `inputs` context for the inputs that `trigger` (Workflow::dispatch or ::call, or null) declares: each given
/// value checked against its type, or else its default, or else false, 0 or ''. A string may spell a boolean or a
/// number. Throws kInvalid for an input that is unknown, of the wrong type or, if it is to `insist`, missing.
expr::Value BindInputs(const Node* trigger, const expr::Object& given, const expr::Context& for_defaults,
                       bool insist = true);

/// Faults in how `caller` calls `called` that show before anything runs: unknown and missing inputs and secrets,
/// and literal values of the wrong type.
void CheckCall(const Job& caller, const Workflow& called, Diagnostics& diagnostics);

}  // namespace weft::workflow
