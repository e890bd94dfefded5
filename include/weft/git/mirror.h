#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/base/files.h"
#include "weft/base/time.h"
#include "weft/git/remote.h"

namespace weft::git {

struct Revision {
  std::string sha;  ///< Of a commit: tags are peeled.
  std::string ref;  ///< In full, such as "refs/heads/main". Empty if a commit was asked for.
};

/// Whether it is a whole one, in lower case.
bool IsCommitId(const std::string& ref);

struct Commit {
  std::string message;
  std::string author_name;
  std::string author_email;
  Time time;
  std::vector<std::string> parents;
};

struct Submodule {
  std::string name;
  std::string path;
  std::string url;  ///< As .gitmodules has it.
  std::string sha;
};

/// What a work tree asks of a mirror.
struct PackRequest {
  std::string sha;
  int depth = 1;      ///< Commits of history. 0 is all of it, with every branch and tag.
  bool tags = false;  ///< Also the tags that point into that history.
  std::string ref;    ///< If this is a tag, it comes too.

  /// What WorkTree::Holding says. Objects that it stands for are left out, if the mirror knows them.
  std::string holding;
};

struct Pack {
  Path file;                                ///< Empty if the work tree lacks nothing.
  std::vector<std::string> shallow;         ///< Commits whose parents are left out.
  std::map<std::string, std::string> refs;  ///< Branches and tags that come along: full name to object id.
};

/// A bare copy of a remote. It is thread-safe, fetches that are asked for together share one, and reading never waits
/// for a fetch. Nothing is ever pruned, so a commit that ran once can run again after a force push.
///
/// A remote that does not answer throws kUnavailable, one that refuses the credentials or is not trusted kDenied, and
/// a missing repository, ref or commit kNotFound. Each message names the URL and says what to do.
class Mirror {
 public:
  /// Opens or makes the mirror in `folder`. Fetches nothing.
  Mirror(Path folder, Remote remote);

  /// A mirror of a checkout on this machine that copies nothing: it reads the checkout's objects and refs in place.
  /// A branch that only origin has counts as a branch. The default branch is origin's, or else the current one.
  static std::unique_ptr<Mirror> Borrow(Path folder, const Path& checkout);

  ~Mirror();

  bool borrowed() const;
  Remote remote() const;
  void SetRemote(Remote remote);

  /// Asks the remote afresh what `ref` is: a branch, a tag, any full ref such as refs/pull/1/head, or a whole or
  /// abbreviated commit id. Empty is the default branch. A whole id that is at hand needs no fetch.
  Revision Resolve(const std::string& ref);

  /// The remote's branches and tags as they are now: full names to object ids. Fetches nothing.
  std::map<std::string, std::string> ListRemoteRefs();

  /// Moves a branch of the remote forward to a commit of the mirror. Throws kConflict if the remote will not.
  void Push(const std::string& sha, const std::string& branch);

  const Path& folder() const;

  /// The default branch's short name as of the last fetch; empty if unknown.
  std::string DefaultBranch() const;

  /// These REQUIRE a commit that Resolve or Snapshot gave. ReadFile follows a link to a file of the commit, and
  /// throws kTooLarge past `limit`.
  std::optional<std::string> ReadFile(const std::string& sha, const std::string& path, size_t limit) const;
  bool IsPublished(const std::string& sha) const;  ///< Whether a branch or a tag leads to it.
  Commit Describe(const std::string& sha) const;
  std::vector<Submodule> Submodules(const std::string& sha) const;

  /// Packs are kept for a while in the mirror's folder, so the legs of a matrix share one that is built once.
  /// The file stays for at least five minutes, and is not the caller's to move. A malformed `sha`, `depth` or tag
  /// throws kInvalid; a malformed `holding` stands for nothing.
  Pack MakePack(const PackRequest& request);

  /// For a borrowed mirror: HEAD if the checkout is clean, or else a commit on top of it, stored in the mirror alone,
  /// with the files as they are now (staged, unstaged and untracked, but not ignored ones). The same files give the
  /// same commit. Writes nothing into the checkout, not even its index. Works before the first commit too.
  /// A submodule counts as the commit that it has checked out, with its own edits on top in the same way.
  Revision Snapshot();

  /// For a borrowed mirror: the mirror of its submodule at `path`, if the checkout has that one initialised.
  std::shared_ptr<Mirror> BorrowedSubmodule(const std::string& path);

 private:
  struct Impl;
  explicit Mirror(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace weft::git
