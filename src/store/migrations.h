#pragma once

#include <span>

#include "store/sqlite.h"

namespace weft::store {

// The scripts that lead from each format to the next.
std::span<const char* const> Migrations();

// Returns the database's format. Throws if it is a later release's.
size_t CheckFormat(Connection& connection, size_t newest = Migrations().size());

// Runs those that the database has not had: all of them or none.
void Migrate(Connection& connection, std::span<const char* const> migrations = Migrations());

}  // namespace weft::store
