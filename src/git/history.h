#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "git/library.h"
#include "weft/git/mirror.h"

namespace weft::git {

using IdSet = std::set<std::string>;

/// A set of objects: all that the tips lead to, without passing from a shallow commit to its parents.
struct History {
  IdSet tips;
  IdSet shallow;

  /// What a work tree holds once it has `pack` for the commit `sha`. Both ends work this out, and so agree on it.
  static History Of(const std::string& sha, const Pack& pack);

  static History Parse(std::string_view text);
  std::string Format() const;
};

/// The word of WorkTree::Holding: the commit, a dash, and a digest by which the mirror finds the history again.
std::string HoldingWord(const std::string& sha, const History& history);

/// The commit in such a word. Empty if the word is malformed.
std::string HeldCommit(std::string_view word);

struct Ancestry {
  IdSet commits;
  IdSet shallow;  ///< Those of them whose parents were not followed.
};

/// The commits of a history that are fewer than `depth` steps from a tip; all of them if it is 0.
Ancestry WalkHistory(git_repository* repository, const History& history, int depth = 0);

/// The commits of `wanted` that `held` lacks.
std::vector<std::string> MissingCommits(git_repository* repository, const History& wanted, const History& held);

std::vector<std::string> ParentsOf(const git_commit* commit);

/// Reads and writes the format of .git/shallow.
IdSet ShallowCommitsOf(git_repository* repository);
std::string IdLines(const IdSet& ids);

}  // namespace weft::git
