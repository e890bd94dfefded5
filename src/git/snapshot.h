#pragma once

#include <functional>
#include <string>

#include "git/library.h"
#include "weft/git/mirror.h"

namespace weft::git {

/// The commit to record for the submodule at a path; empty to keep the one in the index.
using SubmoduleCommit = std::function<std::string(const std::string& path)>;

/// Mirror::Snapshot. Both handles are altered in memory, and are of no use afterwards.
/// REQUIRES: the mirror has the checkout's objects as alternates.
Revision TakeSnapshot(git_repository* checkout, git_repository* mirror, const SubmoduleCommit& submodule_commit);

}  // namespace weft::git
