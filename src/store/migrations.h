#pragma once

#include "store/sqlite.h"

namespace weft::store {

// Brings a database to this release's format, in one transaction. Throws if it is from a newer release.
void Migrate(Connection& connection);

}  // namespace weft::store
