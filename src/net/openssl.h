#pragma once

#include <memory>
#include <string>
#include <utility>

#include <openssl/err.h>

namespace weft::net {

template <auto kFree>
struct FreeWith {
  void operator()(auto* object) const { kFree(object); }
};

/// Owns an OpenSSL object, as in `Owned<X509, X509_free>`.
template <typename T, auto kFree>
using Owned = std::unique_ptr<T, FreeWith<kFree>>;

/// Why OpenSSL last failed on this thread. It is then forgotten, so that no later call takes it for its own.
inline std::string TakeOpenSslError() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason ? reason : "an unknown failure";
}

}  // namespace weft::net
