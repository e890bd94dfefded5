#pragma once

#include <string>
#include <vector>

#include "cli/connection.h"

namespace weft::cli {

// Prints what a route lists under `key`: as JSON, or as a table of those fields that its items have.
int PrintItems(const Target& target, const Json& items, const char* key, const std::vector<std::string>& fields);

inline int PrintList(const Target& target, const std::string& route, const char* key,
                     const std::vector<std::string>& fields) {
  return PrintItems(target, Connection::To(target).GetAll(route, key), key, fields);
}

}  // namespace weft::cli
