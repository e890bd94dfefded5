#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "forge/pace.h"
#include "weft/expr/value.h"

namespace weft::forge {

// Calls a forge's REST API at its pace, from one thread. It throws kUnavailable for whatever may pass by itself: no
// answer, a server's error, a rate limit.
class Client {
 public:
  using Token = std::function<std::string()>;

  Client(std::string api_url, Token token, std::shared_ptr<Pace> pace)
      : api_url_(std::move(api_url)), token_(std::move(token)), pace_(std::move(pace)) {}

  // Returns any other refusal.
  net::Reply Send(const std::string& method, const std::string& route, const Json& body = nullptr,
                  net::Fields headers = {});

  // Throws any refusal.
  expr::Value Ask(const std::string& method, const std::string& route, const Json& body = nullptr);

  // Visits a list's items, page by page, until `visit` returns false. A first page that is `watched` is kept, so that
  // asking again costs nothing of the rate limit while it stays the same. With a `key`, each page is an object
  // that has its items under that.
  void List(const std::string& route, const std::function<bool(const expr::Value&)>& visit, bool watched = false,
            const char* key = nullptr);

  Pace& pace() const { return *pace_; }

 private:
  const std::string api_url_;
  const Token token_;
  const std::shared_ptr<Pace> pace_;
  std::unique_ptr<net::Client> http_;
  std::map<std::string, std::pair<std::string, net::Reply>> watched_;  // by path: the route and its reply
};

// What the forge said to a request that it refused.
Error RefusalOf(const std::string& method, const std::string& route, const net::Reply& reply);

}  // namespace weft::forge
