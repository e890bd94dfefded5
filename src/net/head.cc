#include "net/head.h"

#include <algorithm>

#include <boost/beast/http/status.hpp>
#include <boost/url/grammar/alnum_chars.hpp>

#include "weft/base/text.h"

namespace weft::net {
namespace {

bool FramesMessage(std::string_view name) {
  return EqualsIgnoreCase(name, "Content-Length") || EqualsIgnoreCase(name, "Transfer-Encoding") ||
         EqualsIgnoreCase(name, "Connection");
}

}  // namespace

std::string StatusText(int status) {
  namespace http = boost::beast::http;
  std::string text = std::to_string(status) + ' ';
  const http::status known = http::int_to_status(status);
  if (known != http::status::unknown) text += std::string_view(http::obsolete_reason(known));
  return text;
}

bool IsToken(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return boost::urls::grammar::alnum_chars(c) || std::string_view("-!#$%&'*+.^_`|~").find(c) != std::string::npos;
  });
}

void AppendFields(std::string& head, const Fields& fields) {
  const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; };
  for (const auto& [name, value] : fields) {
    if (!IsToken(name) || FramesMessage(name)) continue;
    head.append(name).append(": ").append(value);
    std::replace_if(head.end() - value.size(), head.end(), is_control, ' ');
    head += "\r\n";
  }
}

}  // namespace weft::net
