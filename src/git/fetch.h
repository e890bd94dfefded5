#pragma once

#include <string>

#include "git/library.h"
#include "git/refs.h"
#include "weft/git/remote.h"

namespace weft::git {

/// All of a remote's refs. Changes nothing.
RefTable ListRemote(git_repository* mirror, const Remote& remote);

/// Brings the mirror's branches and tags up to date, and returns all of the remote's refs. What `wanted` names comes
/// too if the remote has it, be it another kind of ref or a whole commit id.
/// REQUIRES: no other fetch into this mirror is under way.
RefTable Fetch(git_repository* mirror, const Remote& remote, const std::string& wanted);

/// Points a mirror's HEAD at the default branch, or at no branch if that is empty.
void SetMirrorHead(const Path& folder, const std::string& branch);

}  // namespace weft::git
