#pragma once

#include <memory>
#include <string>

#include "weft/engine/engine.h"
#include "weft/net/loop.h"

namespace weft::api {

/// The daemon's HTTP interface, as docs/api.md describes it. It belongs to the loop's thread.
class Service {
 public:
  /// Listens on "HOST:PORT" at once, and answers when the loop runs.
  Service(net::Loop& loop, engine::Engine& engine, const std::string& address);
  ~Service();

  std::string url() const;
  std::string local_url() const;  ///< One that this machine can dial, even if `url` has a wildcard host.
  bool loopback_only() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weft::api
