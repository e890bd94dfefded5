#pragma once

#include "weft/workflow/schema.h"

namespace weft::workflow {

const Schema& WorkflowSchema();
const Schema& ActionSchema();

/// What stands under `on`.
Schema::Ptr TriggersSchema();

}  // namespace weft::workflow
