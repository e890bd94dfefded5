#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weft/net/http.h"
#include "weft/net/server.h"

namespace weft::net {

struct Address {
  std::string host;  ///< An IPv6 address has no brackets here.
  uint16_t port = 0;

  /// "HOST:PORT" or "[V6]:PORT".
  std::string ToString() const;
};

/// Reads what Address::ToString writes.
std::optional<Address> ParseAddress(std::string_view text);

struct Proxy {
  Address address;
  Fields headers;  ///< Its credentials, if any.
};

/// An endpoint, checked and taken apart, with the way to it that the environment asks for.
struct Route {
  /// Throws kInvalid.
  explicit Route(const Endpoint& endpoint);

  /// What a request line says for a target below the endpoint.
  std::string Target(std::string_view below) const;

  /// "cannot reach URL: CAUSE".
  Error Unreachable(std::string_view cause) const;

  std::string url;
  bool secure = false;
  std::string pin;  ///< As PinOf writes it, or empty.
  Address address;
  std::string prefix;
  Fields headers;  ///< For every request.
  std::optional<Proxy> proxy;
};

/// Sets the request's path, segments and query. False if the target is malformed.
bool ParseTarget(std::string_view target, Request& request);

}  // namespace weft::net
