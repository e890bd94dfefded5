#pragma once

#include <exception>
#include <string>

namespace weft::testing {

/// The message of what `action` throws, or "no error".
template <typename Action>
std::string ErrorOf(Action action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace weft::testing
