#pragma once

#include <string>
#include <vector>

#include "weft/expr/value.h"

namespace weft::runner {

// What steps hand on to later ones, through GITHUB_ENV and GITHUB_PATH.
struct Exports {
  expr::Object env = expr::Object::CaseSensitive();
  std::vector<std::string> path;  // the latest last

  void Add(const Exports& later) {
    env.Merge(later.env);
    for (const std::string& folder : later.path) {
      std::erase(path, folder);
      path.push_back(folder);
    }
  }
};

// All that one process of a step says besides its log.
struct StepProducts {
  Exports exports;
  expr::Object outputs;
  expr::Object state;
  bool failed = false;  // it gave a command that cannot be followed
};

}  // namespace weft::runner
