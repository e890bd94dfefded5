#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft::runner {

// A secret as common programs escape it for JSON, URLs, XML and shells. Most come out alike.
std::vector<std::string> EscapedForms(std::string_view secret);

// Base64 works in threes, so a secret within longer text has three forms. These are the parts of them that the bytes
// around the secret cannot change.
std::vector<std::string> Base64Forms(std::string_view secret);

}  // namespace weft::runner
