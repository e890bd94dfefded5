#pragma once

#include <string>
#include <vector>

#include "weft/base/files.h"
#include "weft/runner/settings.h"

namespace weft::runner {

using Words = std::vector<std::string>;

inline Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

struct CommandResult {
  bool ok = false;
  std::string output;
  std::string fault;  ///< Unless `ok`: the end of its errors on one line, or else how it ended.
};

/// Runs a program that is no job's, with this process's environment less its WEFT_ variables, and with `more`. It does
/// not throw. Thread-safe.
CommandResult RunCommand(std::vector<std::string> words, Duration patience, const Environment& more = {},
                         const Path& input = {});

}  // namespace weft::runner
