#pragma once

#include <memory>
#include <string>

#include "weft/engine/engine.h"
#include "weft/net/loop.h"

namespace weft::api {

struct Listening {
  std::string address;  ///< "HOST:PORT"
  Path certificate;     ///< With these two it speaks TLS.
  Path key;
};

/// The daemon's HTTP interface, as docs/api.md describes it. It belongs to the loop's thread.
class Service {
 public:
  /// Listens at once, and answers when the loop runs.
  Service(net::Loop& loop, engine::Engine& engine, const Listening& listening);
  ~Service();

  std::string url() const;
  std::string public_url() const;  ///< The one to hand out.
  std::string local_url() const;   ///< One that this machine can dial, even if `url` has a wildcard host.

  /// A plain one for a runner in this process, whose jobs then need no certificate that names loopback.
  std::string OpenInnerUrl();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weft::api
