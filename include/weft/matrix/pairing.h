#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weft/workflow/policy.h"
#include "weft/workflow/workflow.h"

namespace weft::matrix {

/// Legs of two jobs are partners under `needs-leg` if this is the same for both. Nothing if the leg lacks an axis.
std::optional<std::string> PairingKey(const expr::Value& matrix, const std::vector<std::string>& axes);

/// Finds the globs that name no job, and the `needs-leg` entries that cannot work. `workflows` are by file name,
/// and null where a file has errors of its own.
void CheckPolicy(const workflow::PolicyFile& policy, const std::map<std::string, workflow::WorkflowPtr>& workflows,
                 workflow::Diagnostics& diagnostics);

}  // namespace weft::matrix
