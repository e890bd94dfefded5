#include "git/fetch.h"

#include <algorithm>

#include "git/connection.h"
#include "git/disk.h"
#include "git/history.h"
#include "git/packer.h"
#include "git/url.h"

namespace weft::git {
namespace {

/// Each fetch adds a pack, and each pack slows every search for an object.
constexpr size_t kMostMirrorPacks = 32;

Repository OpenLocalRemote(const std::string& url) {
  const Path folder = url.starts_with("file://") ? PercentDecode(ParseUrl(url).path) : url;
  Repository source = OpenForeign(folder);
  if (!source) throw Error(Error::kNotFound, "there is no repository at {}; check the path and its permissions", url);
  return source;
}

/// A checkout's HEAD is whatever its user is working on, and so is its default branch only for want of a better.
RefTable ListFolder(git_repository* source, git_repository* mirror) {
  RefTable table = ListRefs(source);
  if (git_repository_is_bare(source) != 0) return table;
  const std::string origins = SymbolicTarget(source, std::string(kOriginBranches) + "HEAD");
  for (const std::string& name :
       {std::string(kBranches) + origins.substr(std::min(origins.size(), kOriginBranches.size())),
        std::string("refs/heads/main"), std::string("refs/heads/master"), SymbolicTarget(mirror, "HEAD")}) {
    if (!table.ids.contains(name)) continue;
    table.ids["HEAD"] = table.ids.at(table.head = name);
    break;
  }
  return table;
}

/// The ref that brings `wanted` along, if there is one.
std::string ExtraRef(const RefTable& table, const std::string& wanted) {
  const auto tip = std::ranges::find(table.ids, wanted, &RefIds::value_type::second);
  return tip != table.ids.end() ? tip->first : table.Find(wanted);
}

History WantedHistory(const RefTable& table, const std::string& extra) {
  History history;
  for (const auto& [name, id] : table.BranchesAndTags()) history.tips.insert(id);
  if (!extra.empty()) history.tips.insert(table.ids.at(extra));
  return history;
}

bool HasTips(git_repository* mirror, const History& history) {
  return std::ranges::all_of(history.tips, [&](const std::string& id) { return HasObject(mirror, id); });
}

/// A commit stays shallow in the mirror for as long as one of its parents is missing there.
void RecordShallow(git_repository* mirror, IdSet shallow) {
  std::erase_if(shallow, [&](const std::string& sha) {
    if (!HasObject(mirror, sha)) return true;
    const std::vector<std::string> parents = ParentsOf(LoadCommit(mirror, sha).get());
    return HasTips(mirror, {.tips = {parents.begin(), parents.end()}});
  });
  UpdateFile(Path(git_repository_path(mirror)) / "shallow", IdLines(shallow));
}

/// libgit2's transport for folders cannot read a shallow clone, and packs every annotated tag's tree on each fetch.
RefTable FetchFromFolder(git_repository* mirror, const std::string& url, const std::string& wanted) {
  const Repository source = OpenLocalRemote(url);
  RefTable table = ListFolder(source.get(), mirror);
  History history = WantedHistory(table, ExtraRef(table, wanted));
  if (IsWholeId(wanted)) history.tips.insert(wanted);
  IdSet shallow = ShallowCommitsOf(mirror);
  if (shallow.empty() && HasTips(mirror, history)) return table;

  std::erase_if(history.tips, [&](const std::string& id) { return !HasObject(source.get(), id); });
  history.shallow = ShallowCommitsOf(source.get());
  shallow.insert(history.shallow.begin(), history.shallow.end());
  History held = WantedHistory(ListRefs(mirror), "");
  held.shallow = shallow;
  Packer packer(source.get());
  packer.AddMissing(history, held);
  if (!packer.empty()) packer.Install(PackFolder(mirror));
  RecordShallow(mirror, std::move(shallow));
  return table;
}

RefTable FetchFromNetwork(git_repository* mirror, const Remote& remote, const std::string& wanted) {
  RefTable table;
  {
    Connection connection(mirror, remote);
    table = connection.List();
    const std::string extra = ExtraRef(table, wanted);
    std::vector<std::string> refspecs = {"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"};
    if (!extra.empty()) refspecs.push_back(extra);
    if (!HasTips(mirror, WantedHistory(table, extra))) connection.Download(std::move(refspecs));
  }
  // Asked for apart, because many servers refuse a commit that no ref names, and the whole fetch with it.
  if (IsWholeId(wanted) && !HasObject(mirror, wanted)) Connection(mirror, remote).DownloadCommit(wanted);
  return table;
}

/// Merges the smaller packs. A reader that misses one of them looks again and finds the new one.
void TidyMirrorPacks(git_repository* mirror) {
  const Path folder = PackFolder(mirror);
  std::vector<std::pair<int64_t, std::string>> by_size;
  for (const Path name : NamesIn(folder)) {
    if (name.extension() != ".idx") continue;
    const auto status = StatusOf((folder / name).replace_extension(".pack"));
    if (status) by_size.emplace_back(status->st_size, name.stem());
  }
  if (by_size.size() <= kMostMirrorPacks) return;
  std::ranges::sort(by_size);
  std::vector<std::string> smaller(by_size.size() * 3 / 4);
  for (size_t i = 0; i < smaller.size(); ++i) smaller[i] = by_size[i].second;
  MergePacks(mirror, smaller);
}

}  // namespace

RefTable ListRemote(git_repository* mirror, const Remote& remote) {
  return IsLocalUrl(remote.url) ? ListRefs(OpenLocalRemote(remote.url).get()) : Connection(mirror, remote).List();
}

RefTable Fetch(git_repository* mirror, const Remote& remote, const std::string& wanted) {
  RefTable table =
      IsLocalUrl(remote.url) ? FetchFromFolder(mirror, remote.url, wanted) : FetchFromNetwork(mirror, remote, wanted);
  const Path folder = git_repository_path(mirror);
  RefIds refs = table.BranchesAndTags();
  std::erase_if(refs, [&](const auto& ref) { return !HasObject(mirror, ref.second); });
  UpdateFile(folder / "packed-refs", PackedRefs(refs));
  SetMirrorHead(folder, table.head);
  TidyMirrorPacks(mirror);
  return table;
}

void SetMirrorHead(const Path& folder, const std::string& branch) {
  UpdateFile(folder / "HEAD", fmt::format("ref: {}\n", branch.empty() ? "refs/weft/unknown" : branch));
}

}  // namespace weft::git
