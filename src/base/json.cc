#include "weft/base/json.h"

namespace weft {
namespace {

// The library parses any depth, but copies and prints recursively.
void CheckNesting(const Json& json, int depth) {
  if (!json.is_structured()) return;
  CheckJsonDepth(depth);
  for (const Json& item : json) CheckNesting(item, depth + 1);
}

}  // namespace

void CheckJsonDepth(int depth) {
  constexpr int kMaxJsonDepth = 128;
  if (depth > kMaxJsonDepth) throw Error(Error::kInvalid, "JSON is nested past the limit of {} levels", kMaxJsonDepth);
}

Error JsonError(const Json::exception& error) {
  // What it quotes of the text is left out, since that may be part of a secret.
  std::string_view message = error.what();
  message = message.substr(0, std::min(message.find("; last read: "), message.find(" parsing '")));
  return {Error::kInvalid, "not valid JSON: {:.300}", message.substr(message.find(' ') + 1)};
}

Json ParseJson(std::string_view text) {
  try {
    Json json = Json::parse(text);
    CheckNesting(json, 1);
    return json;
  } catch (const Json::exception& error) {
    throw JsonError(error);
  }
}

std::string DumpJson(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace weft
