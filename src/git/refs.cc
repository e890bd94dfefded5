#include "git/refs.h"

namespace weft::git {

std::string RefTable::Find(const std::string& ref) const {
  if (ref.empty() || ref == "HEAD") return ids.contains(head) ? head : ids.contains("HEAD") ? "HEAD" : "";
  for (const char* prefix : {"", "refs/heads/", "refs/tags/", "refs/", "refs/remotes/"}) {
    if (ids.contains(prefix + ref)) return prefix + ref;
  }
  return "";
}

RefIds RefTable::BranchesAndTags() const {
  RefIds chosen;
  for (const auto& [name, id] : ids) {
    if (name.starts_with(kBranches) || name.starts_with(kTags)) chosen.emplace(name, id);
  }
  return chosen;
}

RefTable ListRefs(git_repository* repository) {
  RefTable table{.head = SymbolicTarget(repository, "HEAD")};
  const auto add = [&](const std::string& name, const git_oid* direct) {
    std::string id = direct != nullptr ? FormatId(direct) : RefId(repository, name);
    if (!id.empty()) table.ids[name] = std::move(id);
  };
  add("HEAD", nullptr);
  Handle<git_reference_iterator, git_reference_iterator_free> iterator;
  Check(git_reference_iterator_new(Out(iterator), repository), "list a repository's refs");
  for (ReferenceHandle ref; git_reference_next(Out(ref), iterator.get()) == 0;) {
    add(git_reference_name(ref.get()), git_reference_target(ref.get()));
  }
  return table;
}

std::string RefId(git_repository* repository, const std::string& name) {
  git_oid id;
  return git_reference_name_to_id(&id, repository, name.c_str()) == 0 ? FormatId(&id) : "";
}

std::string SymbolicTarget(git_repository* repository, const std::string& name) {
  ReferenceHandle ref;
  if (git_reference_lookup(Out(ref), repository, name.c_str()) < 0) return "";
  const char* target = git_reference_symbolic_target(ref.get());
  return target != nullptr ? target : "";
}

std::string BranchName(const std::string& ref) {
  return ref.starts_with(kBranches) ? ref.substr(kBranches.size()) : "";
}

std::string PackedRefs(const RefIds& refs) {
  std::string text;
  for (const auto& [name, id] : refs) text += fmt::format("{} {}\n", id, name);
  return text;
}

}  // namespace weft::git
