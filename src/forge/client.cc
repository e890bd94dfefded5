#include "forge/client.h"

#include <thread>

#include <re2/re2.h>

namespace weft::forge {

Error RefusalOf(const std::string& method, const std::string& route, const net::Reply& reply) {
  const Error said = net::ErrorOf(reply.status, reply.body);
  return {reply.status >= 500 ? Error::kUnavailable : said.kind(),
          "the forge answered {} {} with {}: {:.300}",
          method,
          route.substr(0, route.find('?')),
          reply.status,
          said.what()};
}

net::Reply Client::Send(const std::string& method, const std::string& route, const Json& body, net::Fields headers) {
  constexpr auto kLongestSleep = std::chrono::seconds(3), kPatience = std::chrono::seconds(30);
  const bool writes = method != "GET";
  if (const Time turn = writes ? pace_->WriteAt() - kLongestSleep : Time(); std::max(turn, pace_->ReadAt()) > Now())
    throw Error(Error::kUnavailable, "the forge's rate limit is used up until {}", FormatTime(pace_->WriteAt()));
  const std::string token = token_();
  if (!http_ || http_->endpoint().token != token) http_ = std::make_unique<net::Client>(net::Endpoint{api_url_, token});
  if (writes) std::this_thread::sleep_for(pace_->Reserve() - Now());
  headers.insert(headers.end(),
                 {{"Accept", "application/vnd.github+json, application/json"}, {"X-GitHub-Api-Version", "2022-11-28"}});
  if (!body.is_null()) headers.emplace_back("Content-Type", "application/json");
  net::Reply reply = http_->Send({.method = method,
                                  .target = route,
                                  .headers = std::move(headers),
                                  .body = body.is_null() ? "" : DumpJson(body),
                                  .patience = kPatience});
  if (pace_->Heed(reply) || reply.status >= 500)
    throw Error(Error::kUnavailable, "{}", RefusalOf(method, route, reply).what());
  return reply;
}

expr::Value Client::Ask(const std::string& method, const std::string& route, const Json& body) {
  const net::Reply reply = Send(method, route, body);
  if (!reply.ok()) throw RefusalOf(method, route, reply);
  return reply.body.empty() ? expr::Value() : expr::FromJson(ParseJson(reply.body));
}

void Client::List(const std::string& route, const std::function<bool(const expr::Value&)>& visit, bool watched,
                  const char* key) {
  static const RE2 kNext(R"re(<([^>?]*)(\?[^>]*)>; *rel="next")re");
  const std::string path = route.substr(0, route.find('?'));
  for (std::string page = route; !page.empty(); watched = false) {
    auto* kept = watched ? &watched_[path] : nullptr;
    net::Fields condition;
    if (const auto tag =
            kept != nullptr && kept->first == page ? net::FindField(kept->second.headers, "ETag") : std::nullopt)
      condition.emplace_back("If-None-Match", *tag);
    net::Reply reply = Send("GET", page, nullptr, condition);
    if (reply.status == 304 && kept != nullptr) reply = kept->second;
    if (!reply.ok()) throw RefusalOf("GET", page, reply);
    if (kept != nullptr) *kept = {page, reply};
    const Json listed = ParseJson(reply.body);
    if (key != nullptr && !listed.contains(key))
      throw Error(Error::kInvalid, "the forge's answer to {} has no '{}'", path, key);
    for (const Json& item : key != nullptr ? listed[key] : listed) {
      if (!visit(expr::FromJson(item))) return;
    }
    // The token goes to the API's own address alone, whatever a link says.
    std::string place, query;
    RE2::PartialMatch(std::string(net::FindField(reply.headers, "Link").value_or("")), kNext, &place, &query);
    page = query.empty() ? "" : (place.starts_with(api_url_ + "/") ? place.substr(api_url_.size()) : path) + query;
  }
}

}  // namespace weft::forge
