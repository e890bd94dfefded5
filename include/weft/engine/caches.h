#pragma once

#include <optional>
#include <string>

#include "weft/engine/grant.h"
#include "weft/engine/settings.h"
#include "weft/protocol/job_routes.h"
#include "weft/store/store.h"

namespace weft::engine {

/// What actions/cache keeps. A run writes to its own ref only, and reads that, then its base branch, then the
/// default branch; so a branch cannot poison what the default branch builds with. Thread-safe.
class Caches {
 public:
  Caches(store::Store& store, const Settings& settings) : store_(store), settings_(settings) {}

  std::optional<protocol::CacheHit> Lookup(const Grant& grant, const protocol::CacheQuery& query);
  Path FileOf(const Grant& grant, int64_t id) const;

  /// Throws kConflict if the entry exists: none is ever overwritten.
  void CheckFree(const Grant& grant, const std::string& key, const std::string& version) const;

  /// Takes an archive from the store's scratch folder, and evicts what has been unused for longest to make room.
  int64_t Add(const Grant& grant, const std::string& key, const std::string& version, const Path& file);

  /// Evicts what the settings no longer allow.
  void Sweep();

 private:
  store::Store& store_;
  const Settings& settings_;
};

}  // namespace weft::engine
