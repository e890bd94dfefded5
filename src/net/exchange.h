#pragma once

#include <memory>

#include "net/connection.h"
#include "weft/net/server.h"

namespace weft::net {

/// A handler's hold on the request that `connection` has just read. It may outlive the connection.
std::shared_ptr<Exchange> MakeExchange(Loop::Impl& loop, std::weak_ptr<Connection> connection, Request request);

}  // namespace weft::net
