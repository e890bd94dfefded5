#include "weft/git/graph.h"

#include <algorithm>

#include "git/history.h"
#include "git/refs.h"

namespace weft::git {

struct Graph::Impl {
  CommitHandle Load(const std::string& sha) const { return LoadCommit(repository.get(), sha); }
  TreeHandle Tree(const std::string& sha) const {
    return LoadTree(repository.get(), git_commit_tree_id(Load(sha).get()));
  }

  std::string Write(git_index* index, const git_signature& author, const git_signature& committer,
                    const std::string& message, std::vector<const git_commit*> parents) const {
    if (git_index_has_conflicts(index) != 0) return "";
    git_oid tree, commit;
    Check(git_index_write_tree_to(&tree, index, repository.get()), "write a merged tree");
    Check(git_commit_create(&commit, repository.get(), nullptr, &author, &committer, nullptr, message.c_str(),
                            LoadTree(repository.get(), &tree).get(), parents.size(), parents.data()),
          "write a merged commit");
    return FormatId(&commit);
  }

  Repository repository;
};

Graph::Graph(const Mirror& mirror) : impl_(std::make_unique<Impl>(Impl{OpenOwn(mirror.folder())})) {}
Graph::~Graph() = default;

bool Graph::Has(const std::string& sha) const { return IsWholeId(sha) && HasObject(impl_->repository.get(), sha); }

std::string Graph::TipOf(const std::string& branch) const {
  const std::string name = std::string(kBranches) + branch;
  return IsRefName(name) ? RefId(impl_->repository.get(), name) : "";
}

std::string Graph::MergeBase(const std::string& one, const std::string& other) const {
  if (!Has(one) || !Has(other)) return "";
  const git_oid left = ParseId(one), right = ParseId(other);
  git_oid base;
  return git_merge_base(&base, impl_->repository.get(), &left, &right) == 0 ? FormatId(&base) : "";
}

bool Graph::Contains(const std::string& tip, const std::string& sha) const {
  return !sha.empty() && MergeBase(tip, sha) == sha;
}

std::string Graph::FirstParent(const std::string& sha) const {
  const std::vector<std::string> parents = ParentsOf(impl_->Load(sha).get());
  return !parents.empty() && Has(parents[0]) ? parents[0] : "";
}

std::string Graph::TreeOf(const std::string& sha) const { return FormatId(git_commit_tree_id(impl_->Load(sha).get())); }

std::string Graph::IdAt(const std::string& sha, const std::string& path) const {
  EntryHandle entry;
  git_tree_entry_bypath(Out(entry), impl_->Tree(sha).get(), path.c_str());
  return entry ? FormatId(git_tree_entry_id(entry.get())) : "";
}

std::vector<std::string> Graph::WorkflowNames(const std::string& sha) const {
  const std::string id = IdAt(sha, kWorkflowsFolder);
  if (id.empty()) return {};
  const git_oid parsed = ParseId(id);
  TreeHandle tree;
  git_tree_lookup(Out(tree), impl_->repository.get(), &parsed);
  if (!tree) return {};
  std::vector<std::string> names(git_tree_entrycount(tree.get()));
  for (size_t i = 0; i < names.size(); ++i) names[i] = git_tree_entry_name(git_tree_entry_byindex(tree.get(), i));
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".yml") && !name.ends_with(".yaml"); });
  return names;
}

std::vector<std::string> Graph::ChangedPaths(const std::string& before, const std::string& after) const {
  Handle<git_diff, git_diff_free> diff;
  Check(git_diff_tree_to_tree(Out(diff), impl_->repository.get(), impl_->Tree(before).get(), impl_->Tree(after).get(),
                              nullptr),
        "compare two commits");
  std::vector<std::string> paths(git_diff_num_deltas(diff.get()));
  for (size_t i = 0; i < paths.size(); ++i) paths[i] = git_diff_get_delta(diff.get(), i)->new_file.path;
  return paths;
}

std::string Graph::Merge(const std::string& base, const std::string& head) const {
  if (MergeBase(base, head).empty()) return "";
  const CommitHandle ours = impl_->Load(base), theirs = impl_->Load(head);
  IndexHandle index;
  Check(git_merge_commits(Out(index), impl_->repository.get(), ours.get(), theirs.get(), nullptr), "merge two commits");
  Handle<git_signature, git_signature_free> weft;
  Check(git_signature_new(Out(weft), "Weft", "weft@localhost",
                          std::max(git_commit_time(ours.get()), git_commit_time(theirs.get())), 0),
        "sign a merge");
  return impl_->Write(index.get(), *weft, *weft, fmt::format("Merge {} into {}\n", head, base),
                      {ours.get(), theirs.get()});
}

std::string Graph::CherryPick(const std::string& sha, const std::string& onto) const {
  const CommitHandle picked = impl_->Load(sha), tip = impl_->Load(onto);
  IndexHandle index;
  Check(git_cherrypick_commit(Out(index), impl_->repository.get(), picked.get(), tip.get(), 0, nullptr), "pick " + sha);
  git_signature committer = *git_commit_committer(picked.get());
  committer.when = {std::chrono::floor<std::chrono::seconds>(Now()).time_since_epoch().count(), 0, '+'};
  return impl_->Write(index.get(), *git_commit_author(picked.get()), committer, git_commit_message(picked.get()),
                      {tip.get()});
}

}  // namespace weft::git
