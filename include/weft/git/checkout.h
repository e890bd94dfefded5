#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/base/files.h"

namespace weft::git {

/// A user's own checkout. Weft only ever reads it.
struct Checkout {
  Path root;
  std::string sha;                ///< Of HEAD; empty before the first commit.
  std::string ref;                ///< The branch in full; empty if HEAD is detached.
  std::vector<std::string> urls;  ///< Of its remotes, origin first, without passwords.
};

/// The checkout, or linked work tree, around `folder`.
std::optional<Checkout> FindCheckout(const Path& folder);

}  // namespace weft::git
