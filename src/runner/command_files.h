#pragma once

#include <array>
#include <string>
#include <string_view>

#include "runner/exports.h"
#include "weft/base/files.h"
#include "weft/runner/settings.h"

namespace weft::runner {

// Reads NAME=VALUE lines and NAME<<END blocks into `pairs`. Throws, naming `file` and the line, on anything else.
void ParsePairs(std::string_view text, std::string_view file, expr::Object& pairs);

// The empty files that a step is given in GITHUB_ENV, GITHUB_OUTPUT, GITHUB_PATH, GITHUB_STATE and
// GITHUB_STEP_SUMMARY.
class CommandFiles {
 public:
  // Makes them, with names that start with `stem`.
  explicit CommandFiles(const Path& stem);

  void AddTo(Environment& environment) const;

  // Whether they are as they were made, and so can serve another step.
  bool Untouched() const;

  void ReadInto(StepProducts& products) const;
  std::string Summary() const;

 private:
  enum File { kEnv, kOutput, kPath, kState, kSummary, kFileCount };

  std::string Read(File file, size_t limit) const;

  std::array<std::string, kFileCount> paths_;
};

}  // namespace weft::runner
