#pragma once

#include <optional>
#include <string>
#include <vector>

#include "git/library.h"
#include "weft/git/mirror.h"

// Reads what a commit holds. Mirror gives the contracts.
namespace weft::git {

std::optional<std::string> ReadCommitFile(git_repository* repository, const std::string& sha, const std::string& path,
                                          size_t limit);
Commit DescribeCommit(git_repository* repository, const std::string& sha);
std::vector<Submodule> ListSubmodules(git_repository* repository, const std::string& sha);

/// Whether a name may be one part of a path in a work tree: not "..", ".git" and the like.
bool IsSafeName(std::string_view name);
bool IsSafePath(const std::string& path);

}  // namespace weft::git
