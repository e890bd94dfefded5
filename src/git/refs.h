#pragma once

#include <map>
#include <string>
#include <string_view>

#include "git/library.h"

namespace weft::git {

constexpr std::string_view kBranches = "refs/heads/";
constexpr std::string_view kTags = "refs/tags/";
constexpr std::string_view kOriginBranches = "refs/remotes/origin/";

/// Full names to object ids.
using RefIds = std::map<std::string, std::string>;

struct RefTable {
  RefIds ids;        ///< Also has "HEAD", unless that is unborn.
  std::string head;  ///< The branch that HEAD names, in full; empty if it is detached.

  /// The full name that a user means by `ref`, a branch before a tag; empty if there is none.
  std::string Find(const std::string& ref) const;
  RefIds BranchesAndTags() const;
};

RefTable ListRefs(git_repository* repository);

/// The object that a ref leads to; empty if there is none.
std::string RefId(git_repository* repository, const std::string& name);

/// The name that a symbolic ref holds; empty for any other.
std::string SymbolicTarget(git_repository* repository, const std::string& name);

/// "main" for "refs/heads/main"; empty for what is no branch.
std::string BranchName(const std::string& ref);

/// The text of a packed-refs file. Writing one replaces all refs in one step, however many there are.
std::string PackedRefs(const RefIds& refs);

}  // namespace weft::git
