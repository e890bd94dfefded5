#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "git/library.h"
#include "git/sparse.h"

namespace weft::git {

/// A file, link, submodule or folder of a commit.
struct Node {
  std::string path;  ///< From the root, which has an empty one.
  git_filemode_t mode = GIT_FILEMODE_TREE;
  git_oid id{};
  bool present = true;  ///< False if a sparse checkout leaves it out.
  std::vector<Node> children;

  const char* name() const { return path.c_str() + (path.rfind('/') + 1); }
  std::string PathOf(std::string_view child) const { return (path.empty() ? "" : path + "/").append(child); }
};

/// All that a commit puts in a work tree. Throws kInvalid if a name would reach into .git or out of the tree.
Node LayOut(git_repository* repository, const std::string& sha, const SparseRules& sparse);

}  // namespace weft::git
