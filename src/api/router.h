#pragma once

#include <string>
#include <vector>

#include "api/routes.h"

namespace weft::api {

class Router {
 public:
  struct Match {
    const Route* route = nullptr;
    std::vector<std::string> captures;
    std::vector<std::string> other_methods;  // if no route fits: those that the path has
  };

  explicit Router(const std::vector<Routes>& tables);

  Match Find(const net::Request& request) const;

 private:
  std::vector<std::pair<Route, std::vector<std::string>>> routes_;
};

}  // namespace weft::api
