#pragma once

#include <map>
#include <string>

#include "weft/base/json.h"

namespace weft::api {

// What a route's table does not say of it.
struct Operation {
  std::string summary;
  std::string query;  // its parameters between spaces; NAME# takes a number and NAME? true or false
  Json reply;         // a schema, or else the name of a media type; null for none
  int status = 200;
  Json body;
};

// By "METHOD PATH", with the path below /api/v1 and its captures named in braces.
std::map<std::string, Operation> Operations();

// Those that others refer to.
Json NamedSchemas();

}  // namespace weft::api
