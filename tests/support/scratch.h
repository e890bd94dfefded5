#pragma once

#include <string>

#include "weft/base/files.h"

namespace weft::testing {

/// A folder that lasts for one test.
class Scratch {
 public:
  Scratch();

  const Path& path() const { return root_.path(); }
  Path operator/(const Path& name) const { return path() / name; }

  /// Writes a file, with the folders above it, and returns its path.
  Path Write(const Path& name, std::string_view content) const;

 private:
  ScratchPath root_;
};

}  // namespace weft::testing
