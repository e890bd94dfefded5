#include "git/packer.h"

#include <algorithm>
#include <cstdio>

#include <git2/sys/odb_backend.h>

namespace weft::git {
namespace {

constexpr std::string_view kPackAction = "build a pack";
constexpr int kMaxFolderDepth = 512;

void FreeBackend(git_odb_backend* backend) { backend->free(backend); }

}  // namespace

Packer::Packer(git_repository* repository) : repository_(repository) {
  Check(git_packbuilder_new(Out(builder_), repository), kPackAction);
  git_packbuilder_set_threads(builder_.get(), 0);
}

void Packer::AddMissing(const History& wanted, const History& held, const std::string& near) {
  for (const std::string& sha : MissingCommits(repository_, wanted, held)) {
    const CommitHandle commit = LoadCommit(repository_, sha);
    Add(git_commit_id(commit.get()));
    // Each parent is either held or added here, so whatever the commit shares with one needs no second look.
    std::vector<std::string> relatives;
    if (!wanted.shallow.contains(sha)) relatives = ParentsOf(commit.get());
    if (relatives.empty() && !near.empty()) relatives = {near};
    std::vector<git_oid> bases;
    bases.reserve(relatives.size());
    for (const auto& relative : relatives)
      bases.push_back(*git_commit_tree_id(LoadCommit(repository_, relative).get()));
    AddTree(git_commit_tree_id(commit.get()), "", bases);
  }
  for (const std::string& tip : wanted.tips) {
    if (!held.tips.contains(tip)) AddTip(tip);
  }
}

void Packer::AddPack(const Path& index) {
  Handle<git_odb_backend, FreeBackend> pack;
  Check(git_odb_backend_one_pack(Out(pack), index.c_str()), kPackAction);
  const auto insert = [](const git_oid* id, void* builder) {
    return git_packbuilder_insert(static_cast<git_packbuilder*>(builder), id, nullptr);
  };
  Check(pack->foreach (pack.get(), insert, builder_.get()), kPackAction);
}

bool Packer::empty() const { return git_packbuilder_object_count(builder_.get()) == 0; }

void Packer::WriteTo(const Path& file) {
  Handle<FILE, fclose> out(fopen(file.c_str(), "wbe"));
  if (!out) throw ErrnoError("cannot write " + file.string());
  const auto write = [](void* bytes, size_t size, void* stream) {
    return fwrite(bytes, 1, size, static_cast<FILE*>(stream)) == size ? 0 : int{GIT_EUSER};
  };
  const int status = git_packbuilder_foreach(builder_.get(), write, out.get());
  if (status == GIT_EUSER || fflush(out.get()) != 0) throw ErrnoError("cannot write " + file.string());
  Check(status, kPackAction);
}

std::string Packer::Install(const Path& folder) {
  Check(git_packbuilder_write(builder_.get(), folder.c_str(), 0, nullptr, nullptr), kPackAction);
  return fmt::format("pack-{}", git_packbuilder_name(builder_.get()));
}

void Packer::Add(const git_oid* id, const char* name) {
  Check(git_packbuilder_insert(builder_.get(), id, name), kPackAction);
}

/// Adds what a tip has besides commits: annotated tags, and the rare tree or file that a tag names.
void Packer::AddTip(const std::string& tip) {
  for (git_oid id = ParseId(tip);;) {
    ObjectHandle object;
    Check(git_object_lookup(Out(object), repository_, &id, GIT_OBJECT_ANY), kPackAction);
    const git_object_t type = git_object_type(object.get());
    if (type == GIT_OBJECT_COMMIT) return;
    if (type == GIT_OBJECT_TREE) return AddTree(&id, "", {});
    Add(&id);
    if (type != GIT_OBJECT_TAG) return;
    id = *git_tag_target_id(reinterpret_cast<git_tag*>(object.get()));
  }
}

void Packer::AddTree(const git_oid* id, const std::string& path, const std::vector<git_oid>& bases) {
  const auto among = [](const git_oid* one, const std::vector<git_oid>& others) {
    return std::ranges::any_of(others, [&](const git_oid& other) { return git_oid_equal(one, &other) != 0; });
  };
  // A tree that was added as a difference does not count as seen: its base may in turn be a difference from it.
  if (among(id, bases) || (bases.empty() && !whole_trees_.insert(FormatId(id)).second)) return;
  if (std::ranges::count(path, '/') > kMaxFolderDepth) {
    throw Error(Error::kTooLarge, "a commit has folders nested more than {} deep", kMaxFolderDepth);
  }
  Add(id, path.c_str());
  const TreeHandle tree = LoadTree(repository_, id);
  std::vector<TreeHandle> base_trees;
  base_trees.reserve(bases.size());
  for (const git_oid& base : bases) base_trees.push_back(LoadTree(repository_, &base));
  for (size_t i = 0; i < git_tree_entrycount(tree.get()); ++i) {
    const git_tree_entry* entry = git_tree_entry_byindex(tree.get(), i);
    const git_object_t type = git_tree_entry_type(entry);
    const char* name = git_tree_entry_name(entry);
    std::vector<git_oid> before;
    for (const TreeHandle& base : base_trees) {
      const git_tree_entry* old = git_tree_entry_byname(base.get(), name);
      if (old != nullptr && git_tree_entry_type(old) == type) before.push_back(*git_tree_entry_id(old));
    }
    if (among(git_tree_entry_id(entry), before)) continue;
    if (type == GIT_OBJECT_TREE) AddTree(git_tree_entry_id(entry), path + "/" + name, before);
    if (type == GIT_OBJECT_BLOB) Add(git_tree_entry_id(entry), (path + "/" + name).c_str());
  }
}

std::string MergePacks(git_repository* repository, const std::vector<std::string>& names) {
  const Path folder = PackFolder(repository);
  Packer packer(repository);
  for (const std::string& name : names) packer.AddPack(folder / (name + ".idx"));
  std::string merged = packer.Install(folder);
  for (const std::string& name : names) {
    if (name == merged) continue;
    RemoveTree(folder / (name + ".idx"));
    RemoveTree(folder / (name + ".pack"));
  }
  return merged;
}

Path PackFolder(git_repository* repository) { return Path(git_repository_path(repository)) / "objects/pack"; }

}  // namespace weft::git
