#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "net/stream.h"
#include "net/url.h"

namespace weft::net {

/// Takes a new stream to the route's server: resolves, connects, tunnels through any proxy and shakes hands for TLS.
/// It sets no deadline. Closing the stream gives up, and `done` is then not called.
void Connect(std::shared_ptr<Stream> stream, Route route, std::function<void(std::optional<Error>)> done);

}  // namespace weft::net
