#pragma once

#include <string>
#include <vector>

#include "weft/base/json.h"

namespace weft::model {

/// No chunk holds more text.
constexpr size_t kMaxLogChunkBytes = 8 << 20;

/// How the lines begin in which a runner tells of a failed step's JUnit files. A tab follows a test's name.
constexpr std::string_view kFailedTest = "JUnit: FAILED ", kUnreadTests = "JUnit: cannot read all of ";

/// Whole lines of a job's log. The runner compresses them once, and they are stored as they come.
struct LogChunk {
  int64_t first_line = 0;  ///< From 0. It names the chunk, so that one sent twice is stored once.
  int64_t lines = 0;

  /// Pairs of a line's offset in the chunk and its time in milliseconds, which holds until the next pair.
  std::vector<int64_t> times;

  std::string frame;  ///< zstd. Not in the JSON: it travels and is stored as bytes.

  /// Its lines from `from` and before `to`, counted as `first_line` is, each after its time if `timestamps`.
  std::string Text(int64_t from, int64_t to, bool timestamps) const;
};
BOOST_DESCRIBE_STRUCT(LogChunk, (), (first_line, lines, times))

}  // namespace weft::model
