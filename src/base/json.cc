#include "weft/base/json.h"

namespace weft {
namespace {

// The library parses any depth, but copies and prints recursively.
void CheckJsonDepth(const Json& json, int depth) {
  if (!json.is_structured()) return;
  if (depth > kMaxJsonDepth) throw Error(Error::kInvalid, "JSON is nested past the limit of {} levels", kMaxJsonDepth);
  for (const Json& item : json) CheckJsonDepth(item, depth + 1);
}

}  // namespace

Json ParseJson(std::string_view text) {
  try {
    Json json = Json::parse(text);
    CheckJsonDepth(json, 1);
    return json;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Error(Error::kInvalid, "not valid JSON: {:.300}", message.substr(message.find(' ') + 1));
  }
}

std::string DumpJson(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace weft
