#pragma once

#include <memory>

#include "weft/engine/engine.h"

namespace weft::pools {

/// Starts runners for the settings' elastic pools while jobs wait, and gives their machines back. All that it has asked
/// for is in the store, so the process may end at any moment. It works on threads of its own.
class Keeper {
 public:
  /// New runners dial `daemon`, which needs no token. Their jobs are kept from `hidden`.
  /// REQUIRES: the loop runs from now on, since it cannot be destroyed while it waits for that.
  Keeper(engine::Engine& engine, net::Endpoint daemon, std::vector<Path> hidden);
  ~Keeper();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weft::pools
