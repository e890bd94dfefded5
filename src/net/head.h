#pragma once

#include <string>
#include <string_view>

#include "weft/net/http.h"

namespace weft::net {

constexpr size_t kMaxHeadBytes = 32 << 10;

/// A received message, up to its body.
struct Head {
  std::string method;  ///< Of a request.
  std::string target;
  int status = 0;  ///< Of a response.
  bool http11 = true;
  Fields fields;
};

/// "404 Not Found".
std::string StatusText(int status);

/// Whether `text` can be a method or a field's name.
bool IsToken(std::string_view text);

/// Appends a line for each field, with spaces for control characters so that no value can end its line. It leaves out
/// fields with impossible names, and those that frame the message, which only its sender can get right.
void AppendFields(std::string& head, const Fields& fields);

}  // namespace weft::net
