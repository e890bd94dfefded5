#include "weft/net/http.h"

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "net/head.h"
#include "weft/base/json.h"
#include "weft/base/text.h"

namespace weft::net {
namespace {

Error::Kind KindOfStatus(int status) {
  if (status == 401 || status == 403 || status == 429) return Error::kDenied;
  if (status == 404) return Error::kNotFound;
  if (status == 409) return Error::kConflict;
  if (status == 413) return Error::kTooLarge;
  if (status == 507) return Error::kFull;
  if (status >= 502 && status <= 504) return Error::kUnavailable;
  return status / 100 == 4 ? Error::kInvalid : Error::kSystem;
}

std::string MessageIn(std::string_view body) {
  try {
    return ParseJson(body).value("message", "");
  } catch (const std::exception&) {
    return "";  // A proxy's page, say.
  }
}

}  // namespace

std::optional<std::string_view> FindField(const Fields& fields, std::string_view name) {
  for (const auto& [key, value] : fields) {
    if (EqualsIgnoreCase(key, name)) return value;
  }
  return std::nullopt;
}

std::string EncodeComponent(std::string_view text) { return boost::urls::encode(text, boost::urls::unreserved_chars); }

std::string DecodeComponent(std::string_view text) {
  const auto checked = boost::urls::make_pct_string_view({text.data(), text.size()});
  return checked ? checked->decode(boost::urls::encoding_opts(true)) : "";
}

std::string WithQuery(std::string_view path, const Fields& query) {
  std::string target(path);
  char separator = '?';
  for (const auto& [name, value] : query) {
    target += std::exchange(separator, '&') + EncodeComponent(name) + '=' + EncodeComponent(value);
  }
  return target;
}

int StatusOf(Error::Kind kind) {
  switch (kind) {
    case Error::kInvalid:
      return 422;
    case Error::kNotFound:
      return 404;
    case Error::kConflict:
      return 409;
    case Error::kTooLarge:
      return 413;
    case Error::kDenied:
      return 403;
    case Error::kUnavailable:
      return 502;
    case Error::kFull:
      return 507;
    case Error::kSystem:
      break;
  }
  return 500;
}

Error ErrorOf(int status, std::string_view body) {
  const std::string message = MessageIn(body);
  if (!message.empty()) return {KindOfStatus(status), "{}", message};
  return {KindOfStatus(status), "the server answered {}", Trim(StatusText(status))};
}

}  // namespace weft::net
