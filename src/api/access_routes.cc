// Tokens and the audit trail.
#include "api/routes.h"

namespace weft::api {
namespace {

net::Response AddToken(Call& call) {
  const Json body = call.Body<Json>();
  // A mistyped 'repo' would otherwise give a token for all.
  for (const auto& [key, value] : body.items()) {
    if (key == "name" || key == "role" || key == "repo") continue;
    throw Error(Error::kInvalid, "a token has no '{}': it takes 'name', 'role' and 'repo'", key);
  }
  auto token = call.Body<model::Token>();
  call.about = fmt::format("'{}' with the role {} for {}", token.name, NameOf(token.role),
                           token.repo.empty() ? "all repositories" : token.repo);
  if (!token.repo.empty()) token.repo = call.engine.sources().RegisteredName(token.repo);
  token.created_at = Now();
  Json document = token;
  document["token"] = call.engine.tokens().Add(token);
  return JsonReply(document, 201);
}

net::Response RevokeToken(Call& call) {
  const model::Token revoked = call.engine.Revoke(call.captures.at(0));
  call.about = revoked.name;
  return JsonReply(revoked);
}

net::Response ListAudit(Call& call) {
  const auto page = call.engine.audit().Read(call.Text("token"), call.Window());
  return PageReply(call, "entries", page.total, page.items);
}

}  // namespace

Routes AccessRoutes() {
  return {{"POST", "/api/v1/tokens", AddToken, Route::kSlow, Route::kText},
          {"GET", "/api/v1/tokens", [](Call& call) { return ListReply(call, "tokens", call.engine.tokens().List()); }},
          {"DELETE", "/api/v1/tokens/*", RevokeToken, Route::kSlow},
          {"GET", "/api/v1/audit", ListAudit, Route::kSlow}};
}

}  // namespace weft::api
