#pragma once

#include "runner/step_run.h"

namespace weft::runner {

// Finds the action that a step of `scope` names, fetching it through the daemon if need be. Throws InvalidFile, at
// the `uses` or in the action's own file.
LoadedAction LoadAction(const Scope& scope, const workflow::Uses& uses, const std::function<Urge()>& urge);

}  // namespace weft::runner
