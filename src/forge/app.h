#pragma once

#include <map>
#include <mutex>
#include <string>

#include "weft/engine/grant.h"

namespace weft::forge {

// A GitHub App, as it is installed on one repository. Thread-safe.
class App {
 public:
  App(std::string api_url, std::string slug, std::string id, std::string key)
      : api_url_(std::move(api_url)), slug_(std::move(slug)), id_(std::move(id)), key_(std::move(key)) {}

  // The name that its comments have.
  std::string Login();

  // With all the installation's rights, and a quarter of an hour or more to live.
  std::string OwnToken();

  // For this repository alone, and with no right that the ticket or the installation lacks.
  std::string JobToken(const engine::ForgeTicket& ticket);

 private:
  struct Issued {
    std::string token;
    Time at;
  };

  expr::Value AskAsApp(const std::string& method, const std::string& route, const Json& body = nullptr) const;
  const expr::Value& Installation();
  std::string Token(const Json& scope, Duration reuse_for);

  const std::string api_url_, slug_, id_, key_;
  std::mutex mutex_;
  expr::Value installation_;
  Time installation_at_;
  std::map<std::string, Issued> issued_;  // by scope
};

}  // namespace weft::forge
