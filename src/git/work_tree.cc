#include "weft/git/work_tree.h"

#include "git/config_text.h"
#include "git/file_sync.h"
#include "git/held_packs.h"
#include "git/history.h"
#include "git/refs.h"
#include "git/stat_cache.h"
#include "git/url.h"

namespace weft::git {
namespace {

bool IsOwnWorkTree(const Path& folder) {
  return IsUsableFolder(folder) && IsUsableFolder(folder / ".git") && StatusOf(folder / ".git" / HeldPacks::kFileName);
}

/// These names and ids become paths and lines in .git.
void ValidateCheckout(const PackRequest& request, const Pack& pack, const Revision& revision) {
  const auto check_name = [](const std::string& name) {
    if (!IsRefName(name)) throw Error(Error::kInvalid, "'{:.200}' is not the full name of a ref", name);
  };
  ParseId(revision.sha);
  if (revision.sha != request.sha) {
    throw Error(Error::kInvalid, "cannot check out {} from a pack for {:.40}", revision.sha, request.sha);
  }
  if (!revision.ref.empty()) check_name(revision.ref);
  for (const std::string& sha : pack.shallow) ParseId(sha);
  for (const auto& [name, id] : pack.refs) {
    check_name(name);
    ParseId(id);
  }
}

std::string WorkTreeConfig(const CheckoutOptions& options, const SparseRules& sparse) {
  ConfigSection core = {{"repositoryformatversion", "0"},
                        {"filemode", "true"},
                        {"bare", "false"},
                        {"logallrefupdates", "true"},
                        {"attributesfile", "/dev/null"}};  // or the user's own would decide line ends
  if (!sparse.empty()) {
    core.insert({{"sparseCheckout", "true"}, {"sparseCheckoutCone", options.sparse_cone ? "true" : "false"}});
  }
  std::string text = FormatSection("core", "", core) + FormatSection("gc", "", {{"auto", "0"}});
  if (!options.origin_url.empty()) {
    text += FormatSection("remote", "origin",
                          {{"url", options.origin_url}, {"fetch", "+refs/heads/*:refs/remotes/origin/*"}});
  }
  if (options.refuse_pushes) {
    text += FormatSection("url", "/weft run never pushes to your checkout", {{"pushInsteadOf", options.origin_url}});
  }
  if (const std::string branch = BranchName(options.revision.ref); !branch.empty()) {
    text += FormatSection("branch", branch, {{"remote", "origin"}, {"merge", options.revision.ref}});
  }
  for (const Submodule& submodule : options.submodules) {
    text += FormatSection("submodule", submodule.name,
                          {{"active", "true"}, {"url", ResolveUrl(options.origin_url, submodule.url)}});
  }
  return text;
}

/// Where actions/checkout puts a ref of the remote. Empty if nowhere.
std::string NameInClone(const std::string& ref) {
  if (ref.starts_with(kBranches)) return std::string(kOriginBranches) + BranchName(ref);
  if (ref.starts_with("refs/pull/")) return "refs/remotes/" + ref.substr(ref.find('/') + 1);
  return ref.starts_with(kTags) ? ref : "";
}

void WriteWorkTreeRefs(const Path& git_folder, const Pack& pack, const Revision& revision) {
  RefIds refs;
  for (const auto& [name, id] : pack.refs) refs[NameInClone(name)] = id;
  // A branch may have moved on since the run began. A tag that came along may be annotated, so it stays.
  const std::string own_name = NameInClone(revision.ref);
  if (!own_name.starts_with(kTags) || !refs.contains(own_name)) refs[own_name] = revision.sha;
  refs.erase("");
  WriteFile(git_folder / "packed-refs", PackedRefs(refs));

  const bool on_branch = revision.ref.starts_with(kBranches);
  WriteFile(git_folder / "HEAD", (on_branch ? "ref: " + revision.ref : revision.sha) + "\n");
  if (on_branch) {
    MakeFolders((git_folder / revision.ref).parent_path());
    WriteFile(git_folder / revision.ref, revision.sha + "\n");
  }
}

}  // namespace

WorkTree::WorkTree(Path folder) : folder_(std::move(folder)) {
  if (!folder_.has_filename()) folder_ = folder_.parent_path();  // a final slash would follow a link
  if (!IsOwnWorkTree(folder_)) EmptyFolder(folder_);
}

std::string WorkTree::Holding() const { return HeldPacks(folder_ / ".git").holding(); }

void WorkTree::Checkout(const PackRequest& request, const Pack& pack, const CheckoutOptions& options) {
  ValidateCheckout(request, pack, options.revision);
  if (!IsOwnWorkTree(folder_)) EmptyFolder(folder_);
  const Path git_folder = folder_ / ".git";
  HeldPacks packs(git_folder);
  if (!request.holding.empty() && request.holding != packs.holding()) {
    throw Error(Error::kConflict, "{} has changed since its pack was asked for; check it out afresh", folder_.string());
  }

  MakeFolders(git_folder);
  RemoveAllBut(git_folder, {"objects", HeldPacks::kFileName, StatCache::kFileName});
  packs.Sweep(/*keep=*/!request.holding.empty());
  if (!pack.file.empty()) packs.Add(pack.file);

  const History history = History::Of(request.sha, pack);
  const SparseRules sparse(options.sparse, options.sparse_cone);
  for (const char* name : {"hooks", "info", "refs/heads", "refs/tags"}) MakeFolders(git_folder / name);
  WriteFile(git_folder / "config", WorkTreeConfig(options, sparse));
  WriteWorkTreeRefs(git_folder, pack, options.revision);
  if (!history.shallow.empty()) WriteFile(git_folder / "shallow", IdLines(history.shallow));
  if (!sparse.empty()) WriteFile(git_folder / "info/sparse-checkout", sparse.text());

  const Repository repository = OpenOwn(git_folder);
  SyncFiles(repository.get(), folder_, LayOut(repository.get(), request.sha, sparse), options);
  packs.Save(repository.get(), HoldingWord(request.sha, history));
}

}  // namespace weft::git
