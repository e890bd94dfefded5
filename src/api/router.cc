#include "api/router.h"

#include <algorithm>

#include "weft/base/text.h"

namespace weft::api {

Router::Router(const std::vector<Routes>& tables) {
  for (const Routes& table : tables) {
    for (const Route& route : table) routes_.emplace_back(route, SplitList(route.pattern, "/"));
  }
}

Router::Match Router::Find(const net::Request& request) const {
  const auto fits = [](const std::string& pattern, const std::string& part) {
    return pattern == "*" || pattern == part;
  };
  const std::string_view method = request.method == "HEAD" ? "GET" : std::string_view(request.method);
  Match match;
  for (const auto& [route, pattern] : routes_) {
    if (!std::ranges::equal(pattern, request.segments, fits)) continue;
    if (route.method != method) {
      match.other_methods.push_back(route.method);
      continue;
    }
    match.route = &route;
    for (size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] == "*") match.captures.push_back(request.segments[i]);
    }
    break;
  }
  return match;
}

}  // namespace weft::api
