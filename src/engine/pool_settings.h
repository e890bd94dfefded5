#pragma once

#include "weft/engine/settings.h"
#include "weft/workflow/schema.h"

namespace weft::engine {

workflow::Schema::Ptr PoolsSchema();
void ReadPools(const workflow::Node* pools, Settings& settings, workflow::Diagnostics& diagnostics);

}  // namespace weft::engine
