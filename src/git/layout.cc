#include "git/layout.h"

#include <algorithm>
#include <unordered_set>

#include "git/contents.h"

namespace weft::git {
namespace {

void LayOutChildren(git_repository* repository, const SparseRules& sparse, Node& folder, bool included) {
  const TreeHandle tree = LoadTree(repository, &folder.id);
  folder.children.resize(git_tree_entrycount(tree.get()));
  std::unordered_set<std::string_view> names;
  for (size_t i = 0; i < folder.children.size(); ++i) {
    const git_tree_entry* entry = git_tree_entry_byindex(tree.get(), i);
    const std::string_view name = git_tree_entry_name(entry);
    Node& node = folder.children[i];
    node = {.path = folder.PathOf(name), .mode = git_tree_entry_filemode(entry), .id = *git_tree_entry_id(entry)};
    if (!IsSafeName(name) || !names.insert(name).second) {
      throw Error(Error::kInvalid, "the commit holds the path '{}', which is not safe to check out", node.path);
    }
    node.present = sparse.Includes(node.path, node.mode == GIT_FILEMODE_TREE, included);
    if (node.mode != GIT_FILEMODE_TREE) continue;
    LayOutChildren(repository, sparse, node, node.present);
    node.present = std::ranges::any_of(node.children, &Node::present);
  }
}

}  // namespace

Node LayOut(git_repository* repository, const std::string& sha, const SparseRules& sparse) {
  Node root{.id = *git_commit_tree_id(LoadCommit(repository, sha).get())};
  LayOutChildren(repository, sparse, root, /*included=*/false);
  return root;
}

}  // namespace weft::git
