#include "api/gate.h"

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

engine::CallerPtr Gate::Authenticate(const net::Request& request) const {
  if (const auto header = net::FindField(request.headers, "Authorization")) {
    const size_t space = header->find(' ');
    const std::string_view scheme = header->substr(0, space);
    const bool known = EqualsIgnoreCase(scheme, "Bearer") || EqualsIgnoreCase(scheme, "token");
    return known && space != std::string_view::npos ? engine_.tokens().Identify(Trim(header->substr(space))) : nullptr;
  }
  // URLs end up in logs, so only a token that dies with its job may stand in one.
  const engine::CallerPtr caller = engine_.tokens().Identify(net::FindField(request.query, "sig").value_or(""));
  return caller && caller->role == Role::kJob ? caller : nullptr;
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
  if (below("/api/v1/runs/*") || below("/runs/*")) return check_run("run", call.Id());
  if (below("/api/v1/jobs/*")) return check_run("job", call.Read().Job(call.Id()).run_id);
  if (below("/api/v1/artifacts/*")) return check_run("artifact", call.Read().Artifact(call.Id()).artifact.run_id);
  call.CheckRepo(below("/api/v1/repos/*/*") ? call.captures.at(0) + "/" + call.captures.at(1) : "");
}

}  // namespace weft::api
