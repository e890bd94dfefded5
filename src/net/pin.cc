#include "net/pin.h"

#include <array>

#include "net/openssl.h"
#include "weft/base/crypto.h"
#include "weft/base/error.h"
#include "weft/base/text.h"

namespace weft::net {

std::string PinOf(const X509& certificate) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (!X509_digest(&certificate, EVP_sha256(), digest.data(), nullptr)) {
    throw Error(Error::kSystem, "cannot take a certificate's fingerprint: {}", TakeOpenSslError());
  }
  return "sha256:" + Hex({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

std::optional<std::string> ParsePin(std::string_view text) {
  std::string hex = ToLower(Trim(text));
  std::erase_if(hex, [](char c) { return c == ':' || c == ' '; });
  for (const std::string_view prefix : {"sha256", "fingerprint="}) {
    if (hex.starts_with(prefix)) hex.erase(0, prefix.size());
  }
  const bool all_hex = hex.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (!all_hex || hex.size() != 2 * SHA256_DIGEST_LENGTH) return std::nullopt;
  return "sha256:" + hex;
}

}  // namespace weft::net
