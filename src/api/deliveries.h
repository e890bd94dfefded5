#pragma once

#include <memory>

#include "weft/base/workers.h"
#include "weft/forge/forges.h"
#include "weft/net/server.h"

// Webhooks, which carry a signature in place of a token.
namespace weft::api {

bool IsDelivery(const net::Request& request);
void TakeDelivery(const std::shared_ptr<net::Exchange>& exchange, engine::Engine& engine, forge::Forges& forges,
                  Workers& workers);

}  // namespace weft::api
