#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/step_run.h"
#include "weft/runner/command.h"

namespace weft::runner {

// Docker's or Podman's command-line program.
class ContainerEngine {
 public:
  // Finds one that answers. Fails at `asker` if this machine has none.
  ContainerEngine(Slot& slot, const workflow::Node& asker);

  bool is_podman() const { return Path(program_).filename().native().starts_with("podman"); }

  // Options for anything that starts a container.
  Words Limits() const;

  // The launch of `PROGRAM before... -e NAME... after...`. Values reach the container through the program's own
  // environment, so that no secret stands in a command line.
  Launch Command(const Words& before, const Environment& passed = {}, const Words& after = {}) const;

  // Returns its output, or throws with what it said. With `run`, it takes as long as that step may.
  std::string Require(const Launch& launch, const StepRun* run = nullptr) const;

  // Nothing if it fails.
  std::optional<std::string> Try(const Words& arguments) const;

  // Fetches the image's latest version, or settles for the one that is here if its registry does not answer.
  void Pull(const StepRun& run, const std::string& image, const expr::Value& credentials) const;

 private:
  std::string program_;
};

}  // namespace weft::runner
