#include "weft/git/mirror.h"

#include <atomic>
#include <exception>
#include <mutex>

#include "git/config_text.h"
#include "git/connection.h"
#include "git/contents.h"
#include "git/disk.h"
#include "git/fetch.h"
#include "git/pack_cache.h"
#include "git/snapshot.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::git {
namespace {

Repository OpenCheckout(const Path& root) {
  Repository checkout = OpenForeign(root);
  if (!checkout || git_repository_is_bare(checkout.get()) != 0) {
    throw Error(Error::kNotFound, "{} is not a git checkout; run `git init` there", root.string());
  }
  return checkout;
}

/// A checkout's refs as a remote would list them: a branch that only origin has counts as a branch.
RefTable BorrowedRefs(git_repository* checkout) {
  RefTable table = ListRefs(checkout);
  const auto as_branch = [](const std::string& name) {
    return std::string(kBranches) + name.substr(kOriginBranches.size());
  };
  const std::string origin_head = std::string(kOriginBranches) + "HEAD";
  for (const auto& [name, id] : RefIds(table.ids)) {
    if (name.starts_with(kOriginBranches) && name != origin_head) table.ids.emplace(as_branch(name), id);
  }
  const std::string default_branch = SymbolicTarget(checkout, origin_head);
  if (default_branch.starts_with(kOriginBranches)) table.head = as_branch(default_branch);
  return table;
}

/// The commit that a whole or abbreviated id names; empty if there is none.
std::string FindCommit(git_repository* repository, const std::string& digits) {
  git_oid prefix;
  if (digits.size() < GIT_OID_MINPREFIXLEN || git_oid_fromstrn(&prefix, digits.data(), digits.size()) < 0) return "";
  ObjectHandle object;
  const int status = git_object_lookup_prefix(Out(object), repository, &prefix, digits.size(), GIT_OBJECT_ANY);
  if (status == GIT_EAMBIGUOUS) throw Error(Error::kInvalid, "the id {} is ambiguous; give more of its digits", digits);
  return object ? PeelToCommit(repository, FormatId(git_object_id(object.get()))) : "";
}

/// The commit is empty if the table lacks the ref, or the repository its objects.
Revision FindRevision(git_repository* repository, const RefTable& table, const std::string& ref) {
  const std::string name = table.Find(ref);
  if (name.empty()) return {.sha = FindCommit(repository, ref)};
  return {.sha = PeelToCommit(repository, table.ids.at(name)), .ref = name == "HEAD" ? "" : name};
}

}  // namespace

struct Mirror::Impl {
  Impl(Path place, Remote source, Path borrowed)
      : folder(std::move(place)), checkout(std::move(borrowed)), packs(folder), remote(std::move(source)) {
    for (const char* name : {"objects/info", "objects/pack", "refs"}) MakeFolders(folder / name);
    // A daemon counts on a commit once it has accepted a run of it. A snapshot can be taken again.
    const std::string durable = checkout.empty() ? "true" : "false";
    UpdateFile(folder / "config", FormatSection("core", "", {{"bare", "true"}, {"fsyncObjectFiles", durable}}));
    if (!StatusOf(folder / "HEAD")) SetMirrorHead(folder, "");
  }

  Repository Open() const { return OpenOwn(folder); }

  Remote CurrentRemote() const {
    const std::lock_guard lock(mutex);
    return remote;
  }

  /// Any fetch that began after the question was asked is fresh enough to answer it.
  Revision FetchAndFind(git_repository* repository, const std::string& ref) {
    const uint64_t begun_before = fetches_begun;
    const std::lock_guard lock(fetch_mutex);
    if (fetches_begun != begun_before) {
      if (fetch_failure) std::rethrow_exception(fetch_failure);
      if (Revision found = FindRevision(repository, fetched, ref); !found.sha.empty()) return found;
    }
    ++fetches_begun;
    fetch_failure = nullptr;
    try {
      fetched = Fetch(repository, CurrentRemote(), ref);
    } catch (...) {
      fetch_failure = std::current_exception();
      throw;
    }
    return FindRevision(repository, fetched, ref);
  }

  const Path folder;
  const Path checkout;  ///< Empty unless borrowed.
  PackCache packs;

  mutable std::mutex mutex;  ///< Guards the next two, and is never held during a fetch.
  Remote remote;
  std::map<std::string, std::shared_ptr<Mirror>> submodules;

  std::mutex fetch_mutex;  ///< Guards the rest.
  std::atomic<uint64_t> fetches_begun = 0;
  RefTable fetched;
  std::exception_ptr fetch_failure;
};

Mirror::Mirror(Path folder, Remote remote)
    : impl_(std::make_unique<Impl>(std::move(folder), std::move(remote), Path())) {}

Mirror::Mirror(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}

Mirror::~Mirror() = default;

std::unique_ptr<Mirror> Mirror::Borrow(Path folder, const Path& checkout) {
  const Repository repository = OpenCheckout(checkout);
  const Path root = Path(git_repository_workdir(repository.get())).parent_path();
  auto impl = std::make_unique<Impl>(std::move(folder), Remote{.url = root}, root);
  UpdateFile(impl->folder / "objects/info/alternates",
             fmt::format("{}objects\n", git_repository_commondir(repository.get())));
  return std::unique_ptr<Mirror>(new Mirror(std::move(impl)));
}

Remote Mirror::remote() const { return impl_->CurrentRemote(); }

void Mirror::SetRemote(Remote remote) {
  const std::lock_guard lock(impl_->mutex);
  impl_->remote = std::move(remote);
}

Revision Mirror::Resolve(const std::string& ref) {
  const Repository repository = impl_->Open();
  const bool whole_id = IsWholeId(ToLower(ref));
  const std::string wanted = whole_id ? ToLower(ref) : ref;
  Revision found{.sha = whole_id ? FindCommit(repository.get(), wanted) : ""};
  if (!found.sha.empty()) return found;
  if (impl_->checkout.empty()) {
    found = impl_->FetchAndFind(repository.get(), wanted);
  } else {
    const Repository checkout = OpenCheckout(impl_->checkout);
    const RefTable table = wanted == "HEAD" ? ListRefs(checkout.get()) : BorrowedRefs(checkout.get());
    found = FindRevision(repository.get(), table, wanted);
  }
  if (!found.sha.empty()) return found;
  if (ref.empty()) throw Error(Error::kNotFound, "{} has no default branch; push a commit or name a ref", remote().url);
  throw Error(Error::kNotFound, "{} has no branch, tag or commit '{}'; check the name, or push it", remote().url, ref);
}

bool Mirror::borrowed() const { return !impl_->checkout.empty(); }

RefIds Mirror::ListRemoteRefs() { return ListRemote(impl_->Open().get(), remote()).BranchesAndTags(); }

void Mirror::Push(const std::string& sha, const std::string& branch) {
  const std::lock_guard lock(impl_->fetch_mutex);
  const Repository repository = impl_->Open();
  // libgit2 pushes only what a ref names.
  MakeFolders(impl_->folder / "refs/weft");
  UpdateFile(impl_->folder / "refs/weft/pushed", sha + "\n");
  Connection(repository.get(), remote(), GIT_DIRECTION_PUSH)
      .Upload(fmt::format("refs/weft/pushed:{}{}", kBranches, branch));
}

const Path& Mirror::folder() const { return impl_->folder; }

std::string Mirror::DefaultBranch() const {
  if (impl_->checkout.empty()) return BranchName(SymbolicTarget(impl_->Open().get(), "HEAD"));
  return BranchName(BorrowedRefs(OpenCheckout(impl_->checkout).get()).head);
}

std::optional<std::string> Mirror::ReadFile(const std::string& sha, const std::string& path, size_t limit) const {
  return ReadCommitFile(impl_->Open().get(), sha, path, limit);
}

bool Mirror::IsPublished(const std::string& sha) const {
  const Repository repository = impl_->Open();
  std::vector<git_oid> tips;
  for (const auto& [name, id] : ListRefs(repository.get()).BranchesAndTags()) {
    if (const std::string tip = PeelToCommit(repository.get(), id); !tip.empty()) tips.push_back(ParseId(tip));
  }
  const git_oid commit = ParseId(sha);
  return git_graph_reachable_from_any(repository.get(), &commit, tips.data(), tips.size()) == 1;
}

Commit Mirror::Describe(const std::string& sha) const { return DescribeCommit(impl_->Open().get(), sha); }

std::vector<Submodule> Mirror::Submodules(const std::string& sha) const {
  return ListSubmodules(impl_->Open().get(), sha);
}

Pack Mirror::MakePack(const PackRequest& request) {
  if (request.depth < 0) throw Error(Error::kInvalid, "the depth of a checkout cannot be {}", request.depth);
  if (request.ref.starts_with(kTags) && !IsRefName(request.ref)) {
    throw Error(Error::kInvalid, "'{:.200}' is not a valid name for a tag", request.ref);
  }
  const Repository repository = impl_->Open();
  LoadCommit(repository.get(), request.sha);
  const Repository checkout = impl_->checkout.empty() ? nullptr : OpenCheckout(impl_->checkout);
  RefTable refs;
  if (request.depth == 0 || request.tags || request.ref.starts_with(kTags)) {
    refs = checkout ? BorrowedRefs(checkout.get()) : ListRefs(repository.get());
  }
  const IdSet shallow = ShallowCommitsOf(checkout ? checkout.get() : repository.get());
  Pack pack = PlanPack(repository.get(), request, refs.BranchesAndTags(), shallow);
  pack.file = impl_->packs.Get(repository.get(), request, History::Of(request.sha, pack));
  return pack;
}

Revision Mirror::Snapshot() {
  if (impl_->checkout.empty()) throw Error(Error::kInvalid, "{} is not a checkout on this machine", remote().url);
  return TakeSnapshot(OpenCheckout(impl_->checkout).get(), impl_->Open().get(), [&](const std::string& path) {
    const std::shared_ptr<Mirror> submodule = BorrowedSubmodule(path);
    return submodule ? submodule->Snapshot().sha : "";
  });
}

std::shared_ptr<Mirror> Mirror::BorrowedSubmodule(const std::string& path) {
  const Path root = impl_->checkout / path;
  if (impl_->checkout.empty() || !IsSafePath(path) || !StatusOf(root / ".git")) return nullptr;
  // A link in the path would lead to some other repository of the user's.
  if (std::error_code ignored; std::filesystem::canonical(root, ignored) != root || !OpenForeign(root)) return nullptr;
  const std::lock_guard lock(impl_->mutex);
  std::shared_ptr<Mirror>& mirror = impl_->submodules[path];
  if (!mirror) mirror = Borrow(impl_->folder / "modules" / Hex(Sha256(path)).substr(0, 16), root);
  return mirror;
}

bool IsCommitId(const std::string& ref) {
  return ref.size() == 40 && ref.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace weft::git
