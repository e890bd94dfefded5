#include "forge/registration.h"

#include <re2/re2.h>

namespace weft::forge {
namespace {

constexpr double kCatchUpSeconds = 300;

std::string CheckedUrl(std::string url, const char* name) {
  while (url.ends_with('/')) url.pop_back();
  if (url.starts_with("https://") || url.starts_with("http://")) return url;
  throw Error(Error::kInvalid, "'{}' must be a URL that starts with https://", name);
}

// What stands before OWNER/NAME.
std::string ServerOf(const std::string& url) {
  std::string server;
  if (RE2::FullMatch(url, R"((https?://.+?)/[^/]+/[^/]+/?)", &server)) return server;
  if (RE2::PartialMatch(url, R"(^(?:ssh://)?[^@/]+@([^:/]+)[:/])", &server)) return "https://" + server;
  throw Error(Error::kInvalid, "the forge's address cannot be told from {}: give --forge-url", url);
}

}  // namespace

store::Link LinkOf(const Registration& wanted, const git::Remote& remote) {
  using store::Dialect;
  store::Link link{.forge = wanted.forge == Dialect::kNone && !wanted.app_id.empty() ? Dialect::kGitHub : wanted.forge,
                   .app_id = wanted.app_id,
                   .webhook = !wanted.webhook_secret.empty(),
                   .poll_seconds = wanted.poll_seconds == 0 && !wanted.webhook_secret.empty() ? kCatchUpSeconds
                                                                                              : wanted.poll_seconds,
                   .schedule = wanted.schedule};
  if (link.poll_seconds != 0 && link.poll_seconds < 0.1)
    throw Error(Error::kInvalid, "--poll takes 0.1 seconds or more");
  if (wanted.app_id.empty() != wanted.app_key.empty() || (!wanted.app_id.empty() && link.forge != Dialect::kGitHub))
    throw Error(Error::kInvalid, "a GitHub App takes both --app-id and --app-key, and no other forge has Apps");
  if (link.forge == Dialect::kNone) {
    if ((wanted.forge_url + wanted.api_url + wanted.forge_token).empty()) return link;
    throw Error(Error::kInvalid, "say which forge that is, with --forge github or --forge gitea");
  }
  if (wanted.app_id.empty() && wanted.forge_token.empty() &&
      (remote.credentials.password.empty() || !remote.url.starts_with("http")))
    throw Error(Error::kInvalid, "a forge needs a token: give --forge-token-file, or --token-file with an https URL");
  link.server_url = wanted.forge_url.empty() ? ServerOf(remote.url) : CheckedUrl(wanted.forge_url, "--forge-url");
  link.api_url = !wanted.api_url.empty()                   ? CheckedUrl(wanted.api_url, "--api-url")
                 : link.forge == Dialect::kGitea           ? link.server_url + "/api/v1"
                 : link.server_url == "https://github.com" ? "https://api.github.com"
                                                           : link.server_url + "/api/v3";
  return link;
}

}  // namespace weft::forge
