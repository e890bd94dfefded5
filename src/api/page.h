#pragma once

#include <optional>

#include "weft/net/server.h"

namespace weft::api {

// The answer to a request for the page or one of its files, which hold no data; nothing for any other.
std::optional<net::Response> ServePage(const net::Request& request, bool signed_in);

}  // namespace weft::api
