#include "net/url.h"

#include <algorithm>

#include <boost/asio/ip/address.hpp>
#include <boost/url.hpp>

#include "net/pin.h"
#include "weft/base/crypto.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"

namespace weft::net {
namespace {

namespace urls = boost::urls;

// People type brackets, bars and UTF-8 into queries, and curl sends them as they are. Escapes stay untouched.
std::string EscapeStrays(std::string_view target) {
  static constexpr auto kAllowed = urls::pchars + urls::grammar::lut_chars("/?");
  // Boost insists on encoding '%', so that is undone.
  return ReplaceAll(urls::encode(target, kAllowed), "%25", "%");
}

std::optional<Address> AddressIn(const urls::authority_view& authority, std::optional<int64_t> usual_port) {
  const std::optional<int64_t> port = authority.has_port() ? ParseInteger(authority.port()) : usual_port;
  if (authority.encoded_host().empty() || !port || *port > UINT16_MAX) return std::nullopt;
  // Left encoded, so that a host cannot bring control characters into a head.
  return Address{ToLower(std::string_view(authority.encoded_host_address())), static_cast<uint16_t>(*port)};
}

std::string GetenvInEitherCase(const char* name) {
  const std::string value = Getenv(name);
  return value.empty() ? Getenv(ToLower(name).c_str()) : value;
}

bool IsLoopbackHost(const std::string& host) {
  boost::system::error_code error;
  const auto address = boost::asio::ip::make_address(host, error);
  return error ? host == "localhost" : address.is_loopback();
}

bool IsExemptFromProxy(const Address& address) {
  for (const std::string& entry : SplitList(ToLower(GetenvInEitherCase("NO_PROXY")), ", ")) {
    const size_t start = entry.find_first_not_of("*.");
    if (start == std::string::npos) return true;
    const std::string suffix = '.' + entry.substr(start);
    if (('.' + address.host).ends_with(suffix) || ('.' + address.ToString()).ends_with(suffix)) return true;
  }
  return IsLoopbackHost(address.host);
}

std::optional<Proxy> ProxyFor(const Address& server) {
  std::string text = GetenvInEitherCase("HTTPS_PROXY");
  if (text.empty() || IsExemptFromProxy(server)) return std::nullopt;
  if (text.find("://") == std::string::npos) text.insert(0, "http://");
  const auto url = urls::parse_uri(text);
  const auto address = url && url->scheme_id() == urls::scheme::http ? AddressIn(url->authority(), 80) : std::nullopt;
  if (!address) throw Error(Error::kInvalid, "HTTPS_PROXY must have the form http://[USER:PASSWORD@]HOST:PORT");
  Proxy proxy{*address};
  if (url->has_userinfo()) {
    proxy.headers.emplace_back("Proxy-Authorization", "Basic " + Base64(url->user() + ':' + url->password()));
  }
  return proxy;
}

std::string CheckedPin(const Endpoint& endpoint, bool secure) {
  if (endpoint.pin.empty()) return "";
  if (!secure) {
    throw Error(Error::kInvalid, "{} has no certificate to pin; use https://, or unset WEFT_PIN", endpoint.url);
  }
  if (const auto pin = ParsePin(endpoint.pin)) return *pin;
  // Not quoted, since it may be a token in the wrong place.
  throw Error(Error::kInvalid,
              "the pin for {} is not a fingerprint; set WEFT_PIN to 'sha256:' and 64 hex digits, as `weft serve` "
              "printed them",
              endpoint.url);
}

}  // namespace

std::string Address::ToString() const {
  return fmt::format("{}:{}", host.find(':') == std::string::npos ? host : '[' + host + ']', port);
}

std::optional<Address> ParseAddress(std::string_view text) {
  const auto authority = urls::parse_authority(text);
  return authority && !authority->has_userinfo() ? AddressIn(*authority, std::nullopt) : std::nullopt;
}

Route::Route(const Endpoint& endpoint) : url(endpoint.url) {
  const auto parts = urls::parse_uri(url);
  if (parts && parts->has_userinfo()) {
    throw Error(Error::kInvalid, "a server's URL cannot hold a user or password; give a token instead");
  }
  secure = parts && parts->scheme_id() == urls::scheme::https;
  const bool usable = secure || (parts && parts->scheme_id() == urls::scheme::http);
  const auto found = usable ? AddressIn(parts->authority(), secure ? 443 : 80) : std::nullopt;
  if (!found) throw Error(Error::kInvalid, "'{}' is not a URL of the form http://HOST:PORT or https://HOST", url);
  if (!std::ranges::all_of(endpoint.token, [](char c) { return c >= ' ' && c <= '~'; })) {
    throw Error(Error::kInvalid, "the token for {} holds a line break or another character that no token has", url);
  }

  pin = CheckedPin(endpoint, secure);
  address = *found;
  prefix = std::string_view(parts->encoded_path());
  while (prefix.ends_with('/')) prefix.pop_back();
  headers = {{"Host", std::string(std::string_view(parts->encoded_host_and_port()))},
             {"User-Agent", fmt::format("weft/{}", Version())}};
  if (!endpoint.token.empty()) headers.emplace_back("Authorization", "Bearer " + endpoint.token);
  if (secure) proxy = ProxyFor(address);
}

std::string Route::Target(std::string_view below) const {
  const std::string target = prefix + EscapeStrays(below);
  return target.starts_with('/') ? target : '/' + target;
}

Error Route::Unreachable(std::string_view cause) const {
  const std::string way = proxy ? " through the proxy " + proxy->address.ToString() : "";
  return {Error::kUnavailable, "cannot reach {}{}: {}", url, way, cause};
}

std::string HostOf(const std::string& url) { return Route({url}).address.host; }

bool ParseTarget(std::string_view target, Request& request) {
  const std::string escaped = EscapeStrays(target);
  if (!urls::make_pct_string_view(escaped)) return false;
  const auto url = urls::parse_origin_form(escaped);
  if (!url) return false;
  request.path = target.substr(0, target.find('?'));
  for (const urls::pct_string_view segment : url->encoded_segments()) request.segments.push_back(segment.decode());
  urls::encoding_opts form;
  form.space_as_plus = true;
  for (const auto& parameter : url->encoded_params()) {
    if (parameter.key.empty() && !parameter.has_value) continue;
    request.query.emplace_back(parameter.key.decode(form), parameter.value.decode(form));
  }
  return true;
}

}  // namespace weft::net
