#pragma once

#include <string>
#include <vector>

#include "weft/base/files.h"
#include "weft/git/mirror.h"

namespace weft::git {

struct CheckoutOptions {
  Revision revision;       ///< A branch is checked out by name and tracks origin; anything else detaches HEAD.
  std::string origin_url;  ///< For the remote `origin`.
  bool clean = true;       ///< Removes untracked and ignored files, nested repositories too.

  /// Submodules that will be checked out next. They are registered in the config, and their folders are spared by
  /// `clean` so that they stay warm. Other submodules' folders are left empty.
  std::vector<Submodule> submodules;

  /// If not empty, only these are checked out, as by `git sparse-checkout set`: folders in cone mode, else patterns.
  std::vector<std::string> sparse;
  bool sparse_cone = true;
  bool refuse_pushes = false;  ///< To the origin.
};

/// A job's clone: a real, self-contained repository, filled from a mirror's packs, in which git works as it does
/// after actions/checkout.
///
/// The folder may be a warm tree that an earlier job left in any state. Only its objects and the files that still
/// match are reused: its config, hooks, refs, stashes, locks and half-done merges never reach the next job.
class WorkTree {
 public:
  /// A folder that holds no repository of this class's making is emptied.
  explicit WorkTree(Path folder);

  /// For PackRequest::holding: a word of 81 URL-safe characters for the objects that are here. Empty for a new tree,
  /// and for one whose packs a job changed.
  std::string Holding() const;

  /// Adds the pack, whose file is on this machine by now and is only read, and checks the revision out, undoing any
  /// edits. Writes nothing outside the folder, whatever links it holds. If it throws, empty the folder and start again.
  /// REQUIRES: `pack` answers `request`, whose commit is the revision's, and no job is using the folder.
  void Checkout(const PackRequest& request, const Pack& pack, const CheckoutOptions& options);

 private:
  Path folder_;
};

}  // namespace weft::git
