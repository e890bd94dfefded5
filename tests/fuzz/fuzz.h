#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "weft/base/error.h"

namespace weft::fuzz {

/// Each fuzzer defines it. An exception that leaves it is a finding.
void Try(std::string_view input);

/// Runs `action`, which may refuse its input with an Error and in no other way.
template <typename Action>
void MayRefuse(Action action) {
  try {
    action();
  } catch (const Error&) {
  }
}

inline void Require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "it does not hold that {}\n", promise);
  std::abort();
}

}  // namespace weft::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  weft::fuzz::Try({reinterpret_cast<const char*>(data), size});
  return 0;
}
