#pragma once

#include <map>
#include <string>

#include "api/routes.h"

namespace weft::api {

constexpr const char* kSessionPath = "/api/v1/session";

// How a browser signs in. Its cookie is a token, sealed, and so ends when that is revoked. For the loop's thread.
class Sessions {
 public:
  explicit Sessions(const engine::Keys& keys) : keys_(keys) {}

  // Empty unless the request has a cookie that is sound and has not expired.
  std::string TokenInCookie(const net::Request& request) const;

  // The token that a ticket stands for, once. Any other value comes back as it is.
  std::string Redeem(const std::string& value);

  Routes OwnRoutes();

 private:
  std::string CookieName() const;
  net::Response WithCookie(net::Response response, const Call& call, const std::string& token) const;
  net::Response IssueTicket(Call& call);

  const engine::Keys& keys_;
  std::map<std::string, std::pair<std::string, Time>> tickets_;
};

}  // namespace weft::api
