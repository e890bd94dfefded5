#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <openssl/x509.h>

// A pin is "sha256:" and the digest of a certificate's DER form in lower-case hex.
namespace weft::net {

std::string PinOf(const X509& certificate);

/// Reads a pin as people paste it: in any case, with or without its prefix and colons, or as openssl prints it.
std::optional<std::string> ParsePin(std::string_view text);

}  // namespace weft::net
