#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <string>

#include "git/history.h"
#include "git/library.h"
#include "git/refs.h"
#include "weft/git/mirror.h"

namespace weft::git {

/// The refs and shallow commits that answer a request, without the file. `refs` and `shallow` are the mirror's own.
Pack PlanPack(git_repository* repository, const PackRequest& request, const RefIds& refs, const IdSet& shallow);

/// The packs that a mirror has handed out lately, and the histories that work trees hold as a result. Thread-safe.
class PackCache {
 public:
  explicit PackCache(const Path& folder) : packs_(folder / "packs"), holdings_(folder / "holdings") {}

  /// The file that takes a work tree from `request.holding` to `wanted`. Empty if it lacks nothing.
  Path Get(git_repository* repository, const PackRequest& request, const History& wanted);

 private:
  class Turn;

  void Remember(const std::string& word, const History& history) const;
  History Recall(git_repository* repository, const std::string& word) const;

  const Path packs_;
  const Path holdings_;
  std::mutex mutex_;
  std::condition_variable built_;
  std::set<std::string> building_;
};

}  // namespace weft::git
