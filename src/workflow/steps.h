#pragma once

#include <vector>

#include "weft/workflow/step.h"

namespace weft::workflow {

std::vector<Step> ReadSteps(const Node* list, Diagnostics& diagnostics);

Uses ReadUses(const Node& node, Diagnostics& diagnostics);

/// Reports an id of a job or step that GitHub would refuse.
void CheckId(const Node& id, Diagnostics& diagnostics);

}  // namespace weft::workflow
