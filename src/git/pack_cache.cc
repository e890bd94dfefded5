#include "git/pack_cache.h"

#include <fcntl.h>

#include <algorithm>
#include <ctime>
#include <functional>
#include <tuple>

#include "git/disk.h"
#include "git/packer.h"
#include "weft/base/crypto.h"

namespace weft::git {
namespace {

constexpr size_t kMostCachedPacks = 32;
constexpr size_t kMostHoldings = 512;
constexpr int64_t kMostCachedBytes = int64_t{2} << 30;
constexpr time_t kDownloadSeconds = 300;  // a pack this fresh may have been promised to a runner

/// Marks a file as just used. False if it is not there.
bool Touch(const Path& file) { return utimensat(AT_FDCWD, file.c_str(), nullptr, 0) == 0; }

void EvictLeastUsed(const Path& folder, size_t most_files) {
  std::vector<std::tuple<time_t, int64_t, std::string>> files;
  for (std::string& name : NamesIn(folder)) {
    if (const auto status = StatusOf(folder / name)) files.emplace_back(status->st_mtime, status->st_size, name);
  }
  std::ranges::sort(files, std::greater());
  size_t count = 0;
  int64_t bytes = 0;
  for (const auto& [used, size, name] : files) {
    ++count;
    bytes += size;
    const bool surplus = count > most_files || bytes > kMostCachedBytes;
    if (surplus && time(nullptr) - used > kDownloadSeconds) RemoveTree(folder / name);
  }
}

}  // namespace

Pack PlanPack(git_repository* repository, const PackRequest& request, const RefIds& refs, const IdSet& shallow) {
  Pack pack;
  Ancestry ancestry;
  if (request.depth == 0) {
    pack.refs = refs;
    std::erase_if(pack.refs, [&](const auto& ref) { return !HasObject(repository, ref.second); });
    if (!shallow.empty()) ancestry = WalkHistory(repository, {History::Of(request.sha, pack).tips, shallow});
  } else {
    ancestry = WalkHistory(repository, {{request.sha}, shallow}, request.depth);
    for (const auto& [name, id] : refs) {
      if (!name.starts_with(kTags) || !(request.tags || name == request.ref)) continue;
      if (ancestry.commits.contains(PeelToCommit(repository, id))) pack.refs[name] = id;
    }
  }
  if (request.ref.starts_with(kTags)) {
    // The tag may have moved or gone since the run began.
    std::string& id = pack.refs[request.ref];
    if (id.empty() || PeelToCommit(repository, id) != request.sha) id = request.sha;
  }
  pack.shallow.assign(ancestry.shallow.begin(), ancestry.shallow.end());
  return pack;
}

/// The sole right to build one pack. Others are built alongside.
class PackCache::Turn {
 public:
  Turn(PackCache& cache, std::string name) : cache_(cache), name_(std::move(name)) {
    std::unique_lock lock(cache_.mutex_);
    cache_.built_.wait(lock, [&] { return cache_.building_.insert(name_).second; });
  }
  Turn(const Turn&) = delete;
  ~Turn() {
    const std::lock_guard lock(cache_.mutex_);
    cache_.building_.erase(name_);
    cache_.built_.notify_all();
  }

 private:
  PackCache& cache_;
  const std::string name_;
};

Path PackCache::Get(git_repository* repository, const PackRequest& request, const History& wanted) {
  const std::string word = HoldingWord(request.sha, wanted);
  Remember(word, wanted);
  if (request.holding == word) return {};

  // The name covers what is held, so a job that lies about that spoils no other job's pack.
  const History held = Recall(repository, request.holding);
  const std::string name = Hex(Sha256(word + held.Format())).substr(0, 40) + ".pack";
  Path file = packs_ / name;
  const Turn turn(*this, name);
  if (Touch(file)) return file;

  Packer packer(repository);
  packer.AddMissing(wanted, held, held.tips.empty() ? "" : HeldCommit(request.holding));
  if (packer.empty()) return {};
  MakeFolders(packs_);
  const ScratchPath draft(packs_);
  packer.WriteTo(draft.path());
  RenameDurably(draft.path(), file);
  EvictLeastUsed(packs_, kMostCachedPacks);
  return file;
}

void PackCache::Remember(const std::string& word, const History& history) const {
  const bool is_new = !Touch(holdings_ / word);
  if (is_new) MakeFolders(holdings_);
  UpdateFile(holdings_ / word, history.Format());
  if (is_new) EvictLeastUsed(holdings_, kMostHoldings);
}

History PackCache::Recall(git_repository* repository, const std::string& word) const {
  const std::string sha = HeldCommit(word);
  if (sha.empty() || PeelToCommit(repository, sha) != sha) return {};
  History history = History::Parse(ReadIfPlain(holdings_ / word));
  if (HoldingWord(sha, history) == word) return history;
  return {{sha}, {sha}};  // the rest is forgotten, but any work tree has its own commit
}

}  // namespace weft::git
