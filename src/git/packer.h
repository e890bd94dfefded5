#pragma once

#include <string>
#include <vector>

#include "git/history.h"
#include "git/library.h"

namespace weft::git {

/// Builds one pack from a repository's objects. The pack leans on no other.
class Packer {
 public:
  explicit Packer(git_repository* repository);

  /// Adds the objects of `wanted` that `held` lacks. A commit without parents there is compared with `near`, a commit
  /// of `held`, if that is given. The cost follows the size of the changes and not that of the tree.
  void AddMissing(const History& wanted, const History& held, const std::string& near = "");

  /// Adds all of a pack, given its .idx file.
  void AddPack(const Path& index);

  bool empty() const;

  /// Writes the pack alone, to be sent.
  void WriteTo(const Path& file);

  /// Writes the pack and its index into an objects/pack folder, and returns their name without the extension.
  std::string Install(const Path& folder);

 private:
  void Add(const git_oid* id, const char* name = nullptr);
  void AddTip(const std::string& tip);
  void AddTree(const git_oid* id, const std::string& path, const std::vector<git_oid>& bases);

  git_repository* repository_;
  Handle<git_packbuilder, git_packbuilder_free> builder_;
  IdSet whole_trees_;
};

/// Replaces these packs of the repository by one, whose name it returns.
std::string MergePacks(git_repository* repository, const std::vector<std::string>& names);

Path PackFolder(git_repository* repository);

}  // namespace weft::git
