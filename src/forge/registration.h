#pragma once

#include "weft/forge/forges.h"

namespace weft::forge {

// Fills in what follows from the rest. Throws kInvalid if the parts do not go together.
store::Link LinkOf(const Registration& wanted, const git::Remote& remote);

}  // namespace weft::forge
