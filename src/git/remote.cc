#include "weft/git/remote.h"

#include <vector>

#include "git/url.h"
#include "weft/base/error.h"
#include "weft/base/files.h"
#include "weft/base/text.h"

namespace weft::git {
namespace {

/// The names in a URL's path, without a final ".git".
std::vector<std::string> PathParts(const Url& url) {
  std::vector<std::string> parts = SplitList(Path(PercentDecode(url.path)).lexically_normal().string(), "/");
  if (!parts.empty() && parts.back() == ".git") parts.pop_back();
  if (!parts.empty() && parts.back().ends_with(".git")) parts.back().resize(parts.back().size() - 4);
  return parts;
}

/// Forges ignore the case of a repository's name; file systems do not.
std::string IdentityOf(std::string_view text) {
  const Url url = ParseUrl(text);
  const std::string path = fmt::format("{}", fmt::join(PathParts(url), "/"));
  return url.scheme == "file" ? "/" + path : url.host + "/" + ToLower(path);
}

}  // namespace

Remote MakeRemote(std::string_view url, Credentials credentials) {
  if (const Url parts = ParseUrl(url); parts.http()) {
    if (credentials.username.empty()) credentials.username = PercentDecode(parts.user);
    if (credentials.password.empty()) credentials.password = PercentDecode(parts.password);
  }
  return {WithoutSecrets(url), std::move(credentials)};
}

bool IsLocalUrl(std::string_view url) { return ParseUrl(url).scheme == "file"; }

bool SameRepository(std::string_view left, std::string_view right) { return IdentityOf(left) == IdentityOf(right); }

std::string RepositoryName(std::string_view url) {
  const std::vector<std::string> parts = PathParts(ParseUrl(url));
  if (IsLocalUrl(url) || parts.size() < 2) return "";
  return parts[parts.size() - 2] + "/" + parts.back();
}

Remote SubmoduleRemote(const Remote& parent, std::string_view url) {
  std::string resolved = ResolveUrl(parent.url, url);
  if (IsLocalUrl(resolved) && !IsLocalUrl(parent.url)) {
    throw Error(Error::kDenied, "a submodule of {} names the folder {} of this machine; give it a URL in .gitmodules",
                parent.url, resolved);
  }
  const Url above = ParseUrl(parent.url);
  Url below = ParseUrl(resolved);
  if (above.http() && below.scheme == "ssh" && below.host == above.host) {
    const std::string site = parent.url.substr(0, parent.url.size() - above.path.size());
    resolved = site + (below.path.starts_with('/') ? "" : "/") + below.path;
    below = ParseUrl(resolved);
  }
  // Another scheme or port may be another party's server, or would carry the token in the clear.
  const bool same_server = below.scheme == above.scheme && below.host == above.host && below.port == above.port;
  Remote remote = MakeRemote(
      resolved, same_server ? parent.credentials : Credentials{.known_hosts = parent.credentials.known_hosts});
  remote.silence_limit = parent.silence_limit;
  return remote;
}

}  // namespace weft::git
