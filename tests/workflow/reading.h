#pragma once

#include <string>
#include <vector>

#include "weft/workflow/workflow.h"

namespace weft::workflow {

/// The headlines of all that is wrong with a file, without its name.
inline std::vector<std::string> Findings(std::string_view text) {
  Diagnostics diagnostics;
  std::vector<Diagnostic> found;
  try {
    Lint(*ReadWorkflow("", text, diagnostics), diagnostics);
    found = diagnostics.Sorted();
  } catch (const InvalidFile& invalid) {
    found = invalid.diagnostics();
  }
  std::vector<std::string> lines;
  lines.reserve(found.size());
  for (const Diagnostic& diagnostic : found) lines.push_back(diagnostic.Headline().substr(1));
  return lines;
}

/// A workflow whose steps start on line 6.
inline std::string WithSteps(const std::string& steps) {
  return "on: push\njobs:\n  a:\n    runs-on: x\n    steps:\n" + steps;
}

}  // namespace weft::workflow
