#include "forge/app.h"

#include <algorithm>
#include <array>

#include "forge/client.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::forge {
namespace {

// Those that `write-all` means. An App may have others, such as administration, which no job gets.
constexpr std::array kJobScopes = {
    "actions", "attestations", "checks", "contents",      "deployments",         "discussions",
    "issues",  "packages",     "pages",  "pull-requests", "repository-projects", "security-events",
    "statuses"};

int LevelOf(const std::string& word) {
  return word.starts_with("write") || word == "admin" ? 2 : word.starts_with("read") ? 1 : 0;
}

// A called workflow can only lower what its caller has.
int LevelAsked(const engine::ForgeTicket& ticket, const std::string& scope) {
  int level = ticket.only_reads ? 1 : 2;
  if (ticket.permissions.at(0).is_null()) level = scope == "contents" || scope == "packages" ? 1 : 0;
  for (const expr::Value& asked : ticket.permissions) {
    if (!asked.is_null()) level = std::min(level, LevelOf(asked.is_scalar() ? asked.text() : asked[scope].text()));
  }
  return level;
}

}  // namespace

expr::Value App::AskAsApp(const std::string& method, const std::string& route, const Json& body) const {
  const auto token = [&] {
    const int64_t now = std::chrono::floor<std::chrono::seconds>(Now()).time_since_epoch().count();
    const Json claims = {{"iat", now - 60}, {"exp", now + 480}, {"iss", id_}};  // clocks differ a little
    const std::string text = Base64Url(R"({"alg":"RS256","typ":"JWT"})") + "." + Base64Url(DumpJson(claims));
    return text + "." + Base64Url(SignRsa(key_, text));
  };
  return Client(api_url_, token, std::make_shared<Pace>(false)).Ask(method, route, body);
}

const expr::Value& App::Installation() {
  if (Now() - installation_at_ > std::chrono::minutes(5)) {
    installation_ = AskAsApp("GET", fmt::format("/repos/{}/installation", slug_));
    installation_at_ = Now();
  }
  return installation_;
}

std::string App::Token(const Json& scope, Duration reuse_for) {
  Issued& issued = issued_[DumpJson(scope)];
  if (Now() - issued.at > reuse_for) {
    const std::string route = fmt::format("/app/installations/{}/access_tokens", Installation()["id"].ToString());
    issued = {AskAsApp("POST", route, scope)["token"].text(), Now()};
  }
  return issued.token;
}

std::string App::Login() {
  const std::lock_guard lock(mutex_);
  return Installation()["app_slug"].text() + "[bot]";
}

std::string App::OwnToken() {
  const std::lock_guard lock(mutex_);
  return Token(Json::object(), std::chrono::minutes(45));
}

// The legs of a matrix start together, and share one.
std::string App::JobToken(const engine::ForgeTicket& ticket) {
  const std::lock_guard lock(mutex_);
  Json permissions = {{"metadata", "read"}};
  for (const std::string scope : kJobScopes) {
    const std::string name = ReplaceAll(scope, "-", "_");
    const int level = std::min(LevelAsked(ticket, scope), LevelOf(Installation()["permissions"][name].text()));
    if (level > 0) permissions[name] = level == 2 ? "write" : "read";
  }
  return Token({{"repositories", Json::array({slug_.substr(slug_.find('/') + 1)})}, {"permissions", permissions}},
               std::chrono::minutes(1));
}

}  // namespace weft::forge
