#pragma once

#include <string>
#include <string_view>

namespace weft::git {

/// The parts of a git URL, still percent-encoded.
struct Url {
  std::string scheme;  ///< In lower case: "ssh" for the scp style, and "file" for a path.
  std::string user;
  std::string password;
  std::string host;  ///< In lower case, without an IPv6 address's brackets.
  std::string port;  ///< Empty if none is given.
  std::string path;

  bool http() const { return scheme == "http" || scheme == "https"; }
};

Url ParseUrl(std::string_view text);
std::string PercentDecode(std::string_view text);

/// The URL less its password and, for HTTP, its user, which may be a token.
std::string WithoutSecrets(std::string_view url);

/// A submodule's URL, with any leading "./" and "../" applied to its parent's.
std::string ResolveUrl(std::string_view parent, std::string_view url);

/// The proxy that HTTPS_PROXY and NO_PROXY choose for the URL; empty for none.
std::string ProxyFor(const Url& url);

}  // namespace weft::git
