#include "api/sessions.h"

#include <map>

#include "weft/base/crypto.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"

namespace weft::api {
namespace {

constexpr std::chrono::seconds kCookieLife = std::chrono::days(30), kTicketLife = std::chrono::minutes(5);
constexpr size_t kMostTickets = 1000;

net::Response SessionReply(Call& call) {
  std::map<std::string, std::string> names;
  const store::Reader reader = call.Read();
  for (const std::string& name : reader.RepositoriesWithRuns()) names[ToLower(name)] = name;
  for (const store::Repository& repository : reader.Repositories()) names[ToLower(repository.name)] = repository.name;
  Json repositories = Json::array();
  for (const auto& [key, name] : names) {
    if (call.caller->Reaches(name)) repositories.push_back(name);
  }
  return JsonReply({{"name", call.caller->name},
                    {"role", call.Role()},
                    {"repo", call.caller->repo},
                    {"signed_in", call.pass.kind != Pass::kNone},
                    {"local", call.engine.options().standalone},
                    {"repositories", repositories},
                    {"version", Version()}});
}

// Or a stolen cookie could be renewed for ever.
const std::string& TokenShown(const Call& call) {
  if (call.pass.kind != Pass::kToken)
    throw Error(Error::kDenied, "this takes a token, as `Authorization: Bearer TOKEN`");
  return call.pass.token;
}

}  // namespace

// Daemons on one host share their cookies.
std::string Sessions::CookieName() const { return "weft_" + keys_.instance(); }

std::string Sessions::TokenInCookie(const net::Request& request) const {
  const std::string start = CookieName() + "=";
  for (const std::string& cookie : SplitList(net::FindField(request.headers, "Cookie").value_or(""), ";")) {
    if (!cookie.starts_with(start)) continue;
    try {
      const Json session = ParseJson(keys_.Unseal(cookie.substr(start.size())));
      if (session.at("expires_at").get<Time>() > Now()) return session.at("session");
    } catch (const std::exception&) {  // it counts as none
    }
  }
  return "";
}

net::Response Sessions::WithCookie(net::Response response, const Call& call, const std::string& token) const {
  const std::string value =
      token.empty() ? "" : keys_.Seal(DumpJson({{"session", token}, {"expires_at", Now() + kCookieLife}}));
  response.headers.emplace_back("Set-Cookie", fmt::format("{}={}; Max-Age={}; Path=/; HttpOnly; SameSite=Lax{}",
                                                          CookieName(), value, token.empty() ? 0 : kCookieLife.count(),
                                                          call.Origin().starts_with("https:") ? "; Secure" : ""));
  return response;
}

net::Response Sessions::IssueTicket(Call& call) {
  std::erase_if(tickets_, [](const auto& ticket) { return ticket.second.second < Now(); });
  if (tickets_.size() >= kMostTickets)
    throw Error(Error::kConflict, "{} tickets are unused: try again in five minutes", kMostTickets);
  const std::string ticket = Hex(RandomBytes(24));
  tickets_[ticket] = {TokenShown(call), Now() + kTicketLife};
  return JsonReply({{"ticket", ticket}}, 201);
}

std::string Sessions::Redeem(const std::string& value) {
  const auto ticket = tickets_.extract(value);
  return ticket && ticket.mapped().second >= Now() ? ticket.mapped().first : value;
}

Routes Sessions::OwnRoutes() {
  const auto sign_in = [this](Call& call) {
    const std::string token = TokenShown(call);
    call.pass.kind = Pass::kCookie;
    return WithCookie(SessionReply(call), call, token);
  };
  Routes routes = {{"GET", kSessionPath, SessionReply},
                   {"POST", kSessionPath, sign_in, Route::kQuery, Route::kText},
                   {"DELETE", kSessionPath, [this](Call& call) { return WithCookie({.status = 204}, call, ""); }},
                   {"POST", "/api/v1/session/tickets", [this](Call& call) { return IssueTicket(call); }, Route::kLoop,
                    Route::kText}};
  for (Route& route : routes) std::tie(route.role, route.keeps_to_repo) = std::pair(model::Role::kRead, true);
  return routes;
}

}  // namespace weft::api
