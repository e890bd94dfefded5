#pragma once

#include <functional>
#include <memory>
#include <string>

#include "net/stream.h"
#include "net/url.h"
#include "weft/net/channel.h"

namespace weft::net {

/// Whether a request is a WebSocket handshake that AcceptWebSocket can answer.
bool AsksForWebSocket(const Request& request);

/// The server's half of the handshake. `done` gets nothing if it failed.
void AcceptWebSocket(std::shared_ptr<Stream> stream, const Request& request,
                     std::function<void(std::unique_ptr<Channel>)> done);

/// The client's half, on a stream that is connected to the route's server.
void RequestWebSocket(std::shared_ptr<Stream> stream, const Route& route, const std::string& path,
                      std::function<void(Dialer::Outcome)> done);

}  // namespace weft::net
