#include "api/gate.h"

#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::api {
namespace {

using model::Role;

constexpr auto kCountingPeriod = std::chrono::seconds(60);
constexpr size_t kMostCountedAddresses = 10'000;  // all further ones share a count

net::Response WithHeader(net::Response response, std::string name, std::string value) {
  response.headers.emplace_back(std::move(name), std::move(value));
  return response;
}

}  // namespace

std::pair<engine::CallerPtr, Pass> Gate::Authenticate(const net::Request& request) {
  if (const auto header = net::FindField(request.headers, "Authorization")) {
    const size_t space = header->find(' ');
    const std::string_view scheme = header->substr(0, space);
    if (space == std::string_view::npos || (!EqualsIgnoreCase(scheme, "Bearer") && !EqualsIgnoreCase(scheme, "token")))
      return {};
    std::string token(Trim(header->substr(space)));
    if (request.method == "POST" && request.path == kSessionPath) token = sessions_.Redeem(token);
    engine::CallerPtr caller = engine_.tokens().Identify(token);
    return {std::move(caller), Pass{Pass::kToken, std::move(token)}};
  }
  // URLs end up in logs, so only a token that dies with its job may stand in one.
  if (const auto token = net::FindField(request.query, "sig")) {
    const engine::CallerPtr caller = engine_.tokens().Identify(*token);
    return {caller && caller->role == Role::kJob ? caller : nullptr, {}};
  }
  if (engine::CallerPtr caller = engine_.tokens().Identify(sessions_.TokenInCookie(request)))
    return {caller, {Pass::kCookie}};
  const std::vector<std::string>& path = request.segments;
  const bool has_badge_key =
      path.size() == 4 && path[0] == "badges" &&
      SameSecret(net::FindField(request.query, "key").value_or(""), engine_.keys().BadgeKey(path[1] + "/" + path[2]));
  const bool reads = request.method == "GET" || request.method == "HEAD";
  if (!reads || (!engine_.settings().public_read && !has_badge_key)) return {};
  const auto visitor = std::make_shared<engine::Caller>();
  visitor->name = "visitor";
  return {visitor, {Pass::kNone}};
}

net::Response Gate::TurnAway(const net::Request& request) {
  const auto unauthorized = [](const char* message) {
    return WithHeader(MessageReply(401, message), "WWW-Authenticate", "Bearer");
  };
  if (!net::FindField(request.headers, "Authorization") && !net::FindField(request.query, "sig")) {
    return unauthorized("send a token as `Authorization: Bearer TOKEN`; admin.token in the data folder holds one");
  }
  if (Now() - counted_from_ > kCountingPeriod) {
    failures_.clear();
    counted_from_ = Now();
  }
  const bool counted_alone = failures_.size() < kMostCountedAddresses || failures_.contains(request.peer);
  const int failures = ++failures_[counted_alone ? request.peer : ""];
  const int most = engine_.settings().max_failed_logins;
  if (failures == 1 || failures == most + 1) {
    engine_.audit().Note("", request.peer, request.method + " " + request.path,
                         failures == 1 ? "401 an unknown token" : "429 too many unknown tokens");
  }
  if (failures <= most)
    return unauthorized("this daemon does not know that token: it is mistyped, revoked or another daemon's");
  const auto rest = std::chrono::ceil<std::chrono::seconds>(counted_from_ + kCountingPeriod - Now());
  return WithHeader(
      MessageReply(429, fmt::format("this address has sent more than the limit of {} in a minute ('max_failed_logins')",
                                    Count(most, "wrong token"))),
      "Retry-After", std::to_string(rest.count()));
}

void CheckRole(const engine::Caller& caller, Role needed) {
  if (caller.Has(needed)) return;
  throw Error(
      Error::kDenied, "the token '{}' has the role '{}', and this takes {}", caller.name, NameOf(caller.role),
      needed == Role::kJob ? "a running job's own token" : fmt::format("one with the role '{}'", NameOf(needed)));
}

void CheckPass(const Route& route, const Call& call) {
  if (call.pass.kind == Pass::kToken) return;
  if (route.role > call.Role()) {
    throw Error(Error::kDenied, "{}",
                call.engine.options().standalone ? "these results can only be read"
                                                 : "a browser may not do this: use the command line");
  }
  // Another site can make a browser send its cookie, but no header of its own choosing.
  if (route.method != "GET" && !net::FindField(call.request.headers, "Weft-Page"))
    throw Error(Error::kDenied, "under a cookie, this takes the header `Weft-Page: 1`");
}

void CheckReach(const Route& route, const Call& call) {
  const engine::Caller& caller = *call.caller;
  if (caller.claim.reproducing_until && route.method != "GET" && !route.only_reads) {
    throw Error(Error::kDenied, "a job that is being reproduced stores nothing in the daemon");
  }
  if (caller.repo.empty() || route.keeps_to_repo) return;
  const auto below = [&](std::string_view path) { return route.pattern.starts_with(path); };
  const auto check_run = [&](const char* noun, model::RunId run) {
    if (caller.Reaches(call.Read().Run(run).repo.value_or(""))) return;
    throw Error(Error::kNotFound, "there is no {} {}", noun, call.Id());
  };
  if (below("/api/v1/runs/*")) return check_run("run", call.Id());
  if (below("/api/v1/jobs/*")) return check_run("job", call.Read().Job(call.Id()).run_id);
  if (below("/api/v1/artifacts/*")) return check_run("artifact", call.Read().Artifact(call.Id()).artifact.run_id);
  const bool names_repo = below("/api/v1/repos/*/*") || below("/api/v3/repos/*/*") || below("/badges/*/*");
  call.CheckRepo(names_repo ? call.captures.at(0) + "/" + call.captures.at(1) : "");
}

}  // namespace weft::api
