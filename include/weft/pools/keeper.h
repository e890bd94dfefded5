#pragma once

#include <memory>

#include "weft/engine/engine.h"

namespace weft::pools {

/// Starts runners for the settings' elastic pools while jobs wait, and gives their machines back. All that it has asked
/// for is in the store, so the process may end at any moment. It works on threads of its own.
class Keeper {
 public:
  /// New runners dial `daemon`, which needs no token. Their jobs are kept from the data folder and from
  /// `settings_file`.
  Keeper(engine::Engine& engine, net::Endpoint daemon, const Path& settings_file);
  ~Keeper();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weft::pools
