#pragma once

#include <vector>

#include "api/call.h"

namespace weft::api {

// The jobs' logs in one zip file, named as GitHub names them.
net::Response LogArchiveReply(const Call& call, const std::vector<model::Job>& jobs);

}  // namespace weft::api
