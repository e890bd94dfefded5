#include "git/url.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>

#include "weft/base/environment.h"
#include "weft/base/error.h"
#include "weft/base/text.h"

namespace weft::git {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

/// Where "USER:PASSWORD@HOST:PORT" lies in a URL. Empty for a path.
std::string_view AuthorityOf(std::string_view url) {
  const std::string_view head = url.substr(0, url.find('/'));
  if (head.ends_with(':') && url.substr(head.size()).starts_with("//")) {
    url.remove_prefix(head.size() + 2);
    return url.substr(0, url.find('/'));
  }
  const size_t colon = head.find(':', head.find(']') == kNowhere ? 0 : head.find(']'));
  return url.substr(0, colon == kNowhere ? 0 : colon);
}

size_t PathStart(std::string_view url) {
  const std::string_view authority = AuthorityOf(url);
  const size_t end = authority.data() - url.data() + authority.size();
  return url.substr(end).starts_with(':') ? end + 1 : end;
}

std::pair<std::string, std::string> SplitAt(std::string_view text, size_t separator) {
  return {std::string(text.substr(0, separator)), std::string(separator == kNowhere ? "" : text.substr(separator + 1))};
}

bool IsLoopback(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "localhost" || host.ends_with(".localhost") || host == "::1";
}

std::string ProxyVariable(const std::string& name) {
  const std::string value = Getenv(name.c_str());
  return value.empty() ? Getenv(ToUpper(name).c_str()) : value;
}

}  // namespace

Url ParseUrl(std::string_view text) {
  std::string_view authority = AuthorityOf(text);
  Url url{.scheme = authority.empty() ? "file" : "ssh", .path = std::string(text.substr(PathStart(text)))};
  if (authority.data() != text.data()) url.scheme = ToLower(text.substr(0, text.find(':')));
  if (url.scheme == "git+ssh" || url.scheme == "ssh+git") url.scheme = "ssh";
  if (const size_t at = authority.rfind('@'); at != kNowhere) {
    const std::string_view login = authority.substr(0, at);
    std::tie(url.user, url.password) = SplitAt(login, login.find(':'));
    authority.remove_prefix(at + 1);
  }
  const size_t host_end = authority.starts_with('[') ? authority.find(']') : 0;
  std::tie(url.host, url.port) = SplitAt(ToLower(authority), authority.find(':', host_end));
  std::erase_if(url.host, [](char letter) { return letter == '[' || letter == ']'; });
  return url;
}

std::string PercentDecode(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char byte = 0;
    const char* digits = text.data() + 1;
    const bool escape =
        text[0] == '%' && text.size() >= 3 && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(escape ? 3 : 1);
  }
  return decoded;
}

std::string WithoutSecrets(std::string_view url) {
  const std::string_view authority = AuthorityOf(url);
  const size_t at = authority.rfind('@');
  if (at == kNowhere) return std::string(url);
  const Url parts = ParseUrl(url);
  return std::string(url).replace(authority.data() - url.data(), at + 1, parts.http() ? "" : parts.user + "@");
}

std::string ResolveUrl(std::string_view parent, std::string_view url) {
  if (!url.starts_with("./") && !url.starts_with("../")) return std::string(url);
  const size_t start = PathStart(parent);
  const std::string path = (Path(parent.substr(start)) / url).lexically_normal();
  const bool needs_slash = start > 0 && parent[start - 1] != ':' && !path.starts_with('/');
  return fmt::format("{}{}{}", parent.substr(0, start), needs_slash ? "/" : "", path);
}

std::string ProxyFor(const Url& url) {
  const std::string proxy = ProxyVariable("https_proxy");
  if (proxy.empty() || url.scheme != "https" || IsLoopback(url.host)) return "";
  const std::string host = "." + url.host;
  const std::string host_and_port = fmt::format("{}:{}", host, url.port.empty() ? "443" : url.port);
  for (std::string exempt : SplitList(ToLower(ProxyVariable("no_proxy")), ", ")) {
    if (exempt == "*") return "";
    exempt.replace(0, exempt.find_first_not_of("*."), ".");
    if (host.ends_with(exempt) || host_and_port.ends_with(exempt)) return "";
  }
  return proxy.find("://") == kNowhere ? "http://" + proxy : proxy;
}

}  // namespace weft::git
