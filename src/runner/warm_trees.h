#pragma once

#include <map>
#include <string>

#include "weft/base/files.h"

namespace weft::runner {

// The checkouts that a slot keeps between jobs: moving one in and resetting it is far quicker than a clone.
class WarmTrees {
 public:
  explicit WarmTrees(Path folder) : folder_(std::move(folder)) {}

  // Moves the tree kept under `identity`, if there is one, to `target`, and notes that it is to be kept again.
  // REQUIRES: nothing is at `target`, and no link leads there.
  void Adopt(const std::string& identity, const Path& target);

  bool IsLent(const std::string& identity, const Path& target) const;

  // Takes the job's checkouts back, and drops those that have been unused for longest.
  void KeepAll();

 private:
  Path PlaceOf(const std::string& identity) const;

  Path folder_;
  std::map<Path, Path, std::greater<>> lent_;  // a checkout inside another comes first
};

}  // namespace weft::runner
