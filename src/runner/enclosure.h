#pragma once

#include <map>
#include <string>
#include <vector>

#include "runner/slot_setup.h"
#include "weft/runner/runner.h"

namespace weft::runner {

// What stands between a slot and the machine: nothing, bubblewrap hiding a few paths, or bubblewrap showing a few.
// The whole slot is inside, so that built-in actions can reach no more than scripts can.
class Enclosure {
 public:
  // Tries it out. Throws, with the reason and the way out, if this machine cannot do it.
  explicit Enclosure(const Options& options);

  // The words to put before a slot's command. Makes the slot's folders, and changes `setup` to what holds inside.
  std::vector<std::string> Prefix(SlotSetup& setup, const std::vector<std::string>& gpus);

  // A path that has been replaced since a slot began is no longer hidden from it. This tells.
  std::vector<ino_t> HiddenInodes() const;

 private:
  using Words = std::vector<std::string>;

  Words CommonWords() const;
  void ShowSystem(Words& words) const;
  void TryOut() const;

  const Options& options_;
  std::vector<Path> hidden_;
  std::map<Words, std::vector<Path>> devices_;  // by the GPUs that they serve
};

}  // namespace weft::runner
