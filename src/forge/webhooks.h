#pragma once

#include "weft/net/http.h"
#include "weft/store/forge_records.h"

namespace weft::forge {

bool IsSigned(const net::Fields& headers, const std::string& body, const std::string& secret);

// Its `repo` is the one that the payload names, if any. Throws kInvalid.
store::Letter ReadDelivery(const net::Fields& headers, const std::string& body);

}  // namespace weft::forge
