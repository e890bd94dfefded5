#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/base/error.h"

namespace weft::net {

/// Names and values in order: headers, or a query's parameters.
using Fields = std::vector<std::pair<std::string, std::string>>;

/// The first value of that name, in any case.
std::optional<std::string_view> FindField(const Fields& fields, std::string_view name);

/// Percent-encodes all but the unreserved characters.
std::string EncodeComponent(std::string_view text);

/// A value of a form. Empty if it is malformed.
std::string DecodeComponent(std::string_view text);

/// The host of an http or https URL, without brackets. Throws kInvalid.
std::string HostOf(const std::string& url);

/// "PATH?a=1&b=2" with names and values encoded, or PATH alone.
std::string WithQuery(std::string_view path, const Fields& query);

/// The status that answers an error of this kind: 422, 404, 409, 413, 403, 502, 500 and 507.
int StatusOf(Error::Kind kind);

/// The error that a refusal stands for: the inverse of StatusOf, where 401 and 429 are kDenied too, 502 to 504 are
/// kUnavailable and other 4xx kInvalid. Its text is the body's JSON `message`, or else names the status.
Error ErrorOf(int status, std::string_view body);

/// Where a daemon is, and the bearer token that opens it.
struct Endpoint {
  std::string url;  ///< http or https, with any port and path prefix
  std::string token;

  /// If set, the one certificate to accept, whoever signed it and whatever it names: "sha256:HEX" of its DER form.
  /// Case, colons and the prefix do not matter, and the line that `openssl x509 -fingerprint -sha256` prints will do.
  std::string pin;
};

}  // namespace weft::net
