#include "weft/engine/sources.h"

#include <algorithm>
#include <cctype>
#include <set>

#include <spdlog/spdlog.h>

#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/git/graph.h"

namespace weft::engine {
namespace {

constexpr size_t kDeepestSubmodule = 16;

void CheckRepositoryName(const std::string& name) {
  const std::vector<std::string> parts = SplitList(name, "/");
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  const auto sound = [&](const std::string& part) {
    return part != "." && part != ".." && std::ranges::all_of(part, allowed);
  };
  if (parts.size() == 2 && name == parts[0] + "/" + parts[1] && std::ranges::all_of(parts, sound)) return;
  throw Error(Error::kInvalid, "'{}' is no repository name: write OWNER/NAME, in letters, digits, '-', '_' and '.'",
              name);
}

bool HasSecret(const git::Credentials& credentials) {
  return !credentials.password.empty() || !credentials.ssh_key.empty();
}

// Whether reaching it takes something that only the daemon has. SSH falls back on the daemon's own keys.
bool IsGuarded(const git::Remote& remote) {
  return HasSecret(remote.credentials) || !(git::IsLocalUrl(remote.url) || remote.url.starts_with("http"));
}

// A fork may have pushed since its commit was approved.
std::string ApprovedRef(const Grant& grant, const std::string& repo, const std::string& ref,
                        const git::Mirror& mirror) {
  const std::string& approved = grant.fork["sha"].text();
  const bool of_pull = ref.starts_with("refs/pull/") || ref.starts_with("pull/");
  if (approved.empty() || !(of_pull || EqualsIgnoreCase(repo, grant.fork["repo"]["full_name"].text()))) return ref;
  if (!of_pull || !ref.ends_with("/merge")) return approved;
  std::string merged = git::Graph(mirror).Merge(grant.origin.sha, approved);
  if (merged.empty()) throw Error(Error::kConflict, "{} has conflicts", ref);
  return merged;
}

std::string RegisteredIdentity(const std::string& name, const std::string& url) { return ToLower(name) + " " + url; }

}  // namespace

Path Sources::FolderFor(const std::string& identity) const {
  MakePrivateFolder(store_.folder() / "mirrors");
  return store_.folder() / "mirrors" / Hex(Sha256(identity)).substr(0, 32);
}

std::shared_ptr<git::Mirror> Sources::MirrorOf(const std::string& identity, const git::Remote& remote) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<git::Mirror>& mirror = mirrors_[identity];
  if (!mirror) mirror = std::make_shared<git::Mirror>(FolderFor(identity), remote);
  std::error_code unchanged;
  std::filesystem::last_write_time(FolderFor(identity), std::filesystem::file_time_type::clock::now(), unchanged);
  return mirror;
}

// What one set of credentials fetched is never served to a job that has another.
std::shared_ptr<git::Mirror> Sources::MirrorOf(const git::Remote& remote) {
  return MirrorOf(remote.url + " " + Hex(Sha256(DumpJson(remote.credentials))), remote);
}

void Sources::Sweep() {
  namespace fs = std::filesystem;
  const ScratchPath idle(store_.ScratchFolder());
  MakeFolders(idle.path());
  std::set<Path> needed;
  for (const store::Repository& repository : store_.Read().Repositories())
    needed.insert(FolderFor(RegisteredIdentity(repository.name, repository.url)));
  const auto is_idle = [&](const Path& folder) {
    return !needed.contains(folder) &&
           fs::file_time_type::clock::now() - fs::last_write_time(folder) > settings_.mirror_idle;
  };
  const std::lock_guard lock(mutex_);
  if (!borrowed_.empty()) return;
  std::erase_if(mirrors_,
                [&](const auto& entry) { return entry.second.use_count() == 1 && is_idle(FolderFor(entry.first)); });
  for (const auto& [identity, mirror] : mirrors_) needed.insert(FolderFor(identity));
  for (const Path& folder : std::vector<Path>(fs::directory_iterator(FolderFor("").parent_path()), {})) {
    if (is_idle(folder)) fs::rename(folder, idle.path() / folder.filename());
  }
}

store::Repository Sources::Register(store::Repository repository, git::Credentials credentials,
                                    const std::function<void(store::Writer&, const Refs&)>& also) {
  CheckRepositoryName(repository.name);
  const git::Remote remote = git::MakeRemote(repository.url, std::move(credentials));
  const ScratchPath trial(store_.ScratchFolder());
  const Refs refs = git::Mirror(trial.path(), remote).ListRemoteRefs();
  repository.url = remote.url;
  repository.credentials = keys_.Seal(DumpJson(remote.credentials));
  store_.Commit([&](store::Writer& writer) {
    writer.PutRepository(repository);
    also(writer, refs);
  });
  MirrorOf(RegisteredIdentity(repository.name, remote.url), remote)->SetRemote(remote);
  return repository;
}

void Sources::RenewPassword(const std::string& name, const std::string& password) {
  const std::shared_ptr<git::Mirror> mirror = Open(name, {name});
  git::Remote remote = mirror->remote();
  if (!remote.url.starts_with("http")) return;
  remote.credentials.password = password;
  mirror->SetRemote(std::move(remote));
}

store::Link Sources::LinkOf(const std::string& name) {
  return FindBorrowed(name) ? store::Link() : store_.Read().FindRepository(name).value().link;
}

std::shared_ptr<git::Mirror> Sources::Borrow(const std::string& name, const Path& checkout) {
  const std::lock_guard lock(mutex_);
  return borrowed_[ToLower(name)] = git::Mirror::Borrow(FolderFor(checkout), checkout);
}

std::shared_ptr<git::Mirror> Sources::FindBorrowed(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = borrowed_.find(ToLower(name));
  return found != borrowed_.end() ? found->second : nullptr;
}

std::string Sources::RegisteredName(const std::string& name) {
  if (FindBorrowed(name)) return name;
  const store::Reader reader = store_.Read();
  if (const auto repository = reader.FindRepository(name)) return repository->name;
  std::vector<std::string> known;
  for (const store::Repository& repository : reader.Repositories()) known.push_back(repository.name);
  const std::string advice = DidYouMean(name, known);
  throw Error(Error::kNotFound, "the repository '{}' is not registered{}", name,
              advice.empty() ? fmt::format(": add it with `weft repo add {} URL`", name) : advice);
}

std::shared_ptr<git::Mirror> Sources::Open(const std::string& name, const Borrower& borrower,
                                           const git::Credentials& given) {
  if (auto borrowed = FindBorrowed(name)) return borrowed;
  CheckRepositoryName(name);
  const std::optional<store::Repository> registered = store_.Read().FindRepository(name);
  if (!registered) return MirrorOf(git::MakeRemote(settings_.actions_url + "/" + name, given));
  const git::Remote remote{registered->url, ParseJson(keys_.Unseal(registered->credentials))};
  if (EqualsIgnoreCase(name, borrower.repo) || registered->shared || (borrower.trusted && !IsGuarded(remote))) {
    return MirrorOf(RegisteredIdentity(name, remote.url), remote);
  }
  const bool fits = remote.url.starts_with("http") ? !given.password.empty() : !given.ssh_key.empty();
  if (fits && IsGuarded(remote)) return MirrorOf({remote.url, given});
  throw Error(Error::kDenied,
              "{} is private to its own runs: give the step a 'token' or 'ssh-key', or register it with --shared",
              name);
}

std::string Sources::Pin(model::RunId run, const Borrower& borrower, const std::string& name, const std::string& ref) {
  const std::shared_ptr<git::Mirror> mirror = Open(name, borrower);
  if (git::IsCommitId(ref)) return mirror->Resolve(ref).sha;
  if (const auto pinned = store_.Read().FindPin(run, name, ref)) return pinned->sha;
  store::Pin pin{run, name, ref};
  try {
    pin.sha = mirror->Resolve(ref).sha;
  } catch (const Error& error) {
    const auto last = store_.Read().FindPin(std::nullopt, name, ref);
    if (error.kind() != Error::kUnavailable || !last) throw;
    spdlog::warn("using {}@{} as it was last fetched: {}", name, ref, error.what());
    pin.sha = mirror->Resolve(last->sha).sha;
  }
  store_.Commit([&](store::Writer& writer) {
    writer.AddPin(pin);
    pin = writer.FindPin(run, name, ref).value();
  });
  return pin.sha;
}

protocol::SourceReply Sources::Serve(const Grant& grant, const protocol::SourceRequest& request) {
  const std::string& own = grant.origin.repo;
  const std::string& name = request.repository.empty() ? own : request.repository;
  if (name.empty()) {
    throw Error(Error::kInvalid, "this run has no repository: submit it with --repo, or run it inside a git checkout");
  }
  if (request.submodule.size() > kDeepestSubmodule) {
    throw Error(Error::kInvalid, "submodules are nested past the limit of {} levels", kDeepestSubmodule);
  }
  std::shared_ptr<git::Mirror> mirror = Open(name, grant.borrower, request.credentials);
  const bool runs_commit =
      EqualsIgnoreCase(name, own) &&
      (request.ref.empty() || (request.ref == grant.origin.ref && request.ref.starts_with("refs/pull/")));
  git::Revision revision =
      mirror->Resolve(runs_commit ? grant.origin.sha : ApprovedRef(grant, name, request.ref, *mirror));
  if (runs_commit) revision.ref = grant.origin.ref;
  const bool vouched = request.submodule.empty() || grant.vouched || mirror->IsPublished(revision.sha);
  // The daemon reads each URL from the commit itself, so a job cannot make it fetch just anything.
  for (const std::string& path : request.submodule) {
    const std::vector<git::Submodule> submodules = mirror->Submodules(revision.sha);
    const auto found = std::ranges::find(submodules, path, &git::Submodule::path);
    if (found == submodules.end())
      throw Error(Error::kNotFound, "commit {} has no submodule at {}", revision.sha, path);
    const std::shared_ptr<git::Mirror> at_hand = mirror->BorrowedSubmodule(path);
    // A stranger's commit could name any other repository that the parent's credentials open.
    const git::Remote remote = at_hand ? git::Remote() : git::SubmoduleRemote(mirror->remote(), found->url);
    if (!at_hand && (IsGuarded(remote) || git::IsLocalUrl(remote.url)) && !vouched) {
      throw Error(Error::kDenied,
                  "it is private, and commit {:.12} is on no branch or tag: an admin has to submit this run",
                  revision.sha);
    }
    mirror = at_hand ? at_hand : MirrorOf(remote);
    revision = mirror->Resolve(found->sha);
  }
  git::PackRequest pack = request.pack;
  pack.sha = revision.sha;
  pack.ref = revision.ref;
  return {mirror->remote().url, revision, mirror->Submodules(revision.sha), mirror->MakePack(pack), mirror->borrowed()};
}

}  // namespace weft::engine
