#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/forge/forges.h"
#include "weft/net/server.h"

namespace weft::api {

// How a request showed who it is from.
struct Pass {
  enum Kind { kToken, kCookie, kNone };  // the last is a visitor of a public daemon, or a badge's key
  Kind kind = kToken;
  std::string token;
};

// One request, as its handler sees it. A handler returns the response, or throws the Error that explains a refusal.
struct Call {
  engine::Engine& engine;
  judge::Judge& judge;
  forge::Forges& forges;
  const std::string& base_url;
  const net::Request& request;
  engine::CallerPtr caller;
  Pass pass;
  bool secure = false;                // it came over TLS
  std::vector<std::string> captures;  // the parts of the path that the route's pattern leaves open
  std::optional<ScratchPath> upload;  // the body, for a route that takes a file

  // A handler sets this when a client that gave `wait` would rather have a later answer.
  bool pending = false;  // so it is true on entry to each attempt after the first

  // For the audit trail: what the request was about, where its path does not say.
  std::string about;

  int64_t Id(size_t capture = 0) const;
  std::string Repo() const;                       // from the first two captures, as it was registered
  std::string RepoWithHistory() const;            // the same, or one that `weft run` has results of
  std::string WantedRepo() const;                 // the query's, or else the token's; may be empty
  void CheckRepo(const std::string& repo) const;  // throws unless the token holds for it; empty stands for all
  engine::Grant Grant() const { return engine::GrantOf(engine.store(), caller->claim); }
  store::Reader Read() const { return engine.store().Read(); }

  // A cookie is sent to every port of its host, so it never does what only an admin may.
  model::Role Role() const;

  // The default branch if `name` is empty.
  store::Branch BranchOf(const std::string& repo, const std::string& name) const;

  // The daemon's address as this client knows it.
  std::string Origin() const;

  // The query's parameters. One that is there but malformed is refused.
  std::string Text(std::string_view name) const;
  std::optional<int64_t> Integer(std::string_view name, int64_t least = 0) const;
  int Within(std::string_view name, int usual, int most) const;  // from 1
  bool Flag(std::string_view name) const;
  Duration Wait() const;
  void AllowOnly(const std::vector<std::string>& names) const;

  // From `per_page` and `page`.
  store::Window Window() const;

  template <typename T>
  T Body() const {
    try {
      return ParseJson(request.body).get<T>();
    } catch (const Json::exception& error) {
      throw Error(Error::kInvalid, "the request's body has the wrong shape: {}", error.what());
    }
  }
};

net::Response JsonTextReply(std::string text, int status = 200);
inline net::Response JsonReply(const Json& json, int status = 200) { return JsonTextReply(DumpJson(json), status); }
net::Response JsonReply(const RecordOrList auto& value, int status = 200) {
  return JsonTextReply(DumpJson(value), status);
}

net::Response TextReply(std::string text, std::string_view type = "text/plain");
net::Response MessageReply(int status, const std::string& message);
net::Response FileReply(const Path& file, std::string_view type, const std::string& download_name);

// {"total_count": N, KEY: [...]} after any members of `page`, with a Link header, for one page of a list.
net::Response PageTextReply(const Call& call, const char* key, int64_t total, const std::string& items, Json page);
net::Response PageReply(const Call& call, const char* key, int64_t total, const auto& items, Json page = {}) {
  return PageTextReply(call, key, total, DumpJson(items), std::move(page));
}

// The same for a list that is all at hand.
template <typename List>
net::Response ListReply(const Call& call, const char* key, const List& all, Json page = {}) {
  const store::Window window = call.Window();
  const int64_t total = std::ssize(all);
  const List part(all.begin() + std::min(window.offset, total),
                  all.begin() + std::min(window.offset + window.limit, total));
  return PageReply(call, key, total, part, std::move(page));
}

// For the exception in flight.
net::Response RefusalReply();

// Gives a reply with a body its ETag, if it has none yet.
void Tag(net::Response& response);

}  // namespace weft::api
