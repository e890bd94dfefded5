#pragma once

#include <list>
#include <memory>
#include <optional>

#include <boost/asio/ssl/context.hpp>

#include "net/asio.h"
#include "weft/base/workers.h"
#include "weft/net/server.h"

namespace weft::net {

class Connection;

/// What a server's connections share. It closes them before it goes, and a closed one no longer looks at it.
struct Site {
  using Connections = std::list<std::shared_ptr<Connection>>;

  ServerOptions options;
  std::optional<asio::ssl::context> tls;
  std::shared_ptr<const Server::Handler> handler;  ///< Shared with a running call, which may destroy the server.
  Workers workers{32};

  /// Each connection keeps itself in one of these, which have the longest there first.
  Connections idle;     ///< Without a whole head, or past their last answer: closing one loses no request.
  Connections busy;     ///< From a head to the end of its answer.
  Connections surplus;  ///< Past max_connections, and open only to be told so.
};

}  // namespace weft::net
