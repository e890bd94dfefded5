#include "runner/secret_forms.h"

#include <cctype>

#include "weft/base/crypto.h"
#include "weft/base/json.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

using Replacements = std::initializer_list<std::pair<const char*, const char*>>;

std::string Replaced(std::string_view text, Replacements replacements) {
  std::string result(text);
  for (const auto& [from, to] : replacements) result = ReplaceAll(result, from, to);
  return result;
}

std::string PercentEncoded(std::string_view text, std::string_view spared) {
  std::string result;
  for (const unsigned char c : text) {
    const bool plain = std::isalnum(c) != 0 || spared.find(static_cast<char>(c)) != std::string_view::npos;
    result += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return result;
}

std::string Backslashed(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) result.append(special.find(c) != std::string_view::npos ? "\\" : "").push_back(c);
  return result;
}

}  // namespace

std::vector<std::string> EscapedForms(std::string_view secret) {
  std::vector<std::string> forms;
  for (const bool ascii : {false, true}) {
    const std::string quoted = Json(secret).dump(-1, ' ', ascii, Json::error_handler_t::replace);
    const std::string json = quoted.substr(1, quoted.size() - 2);
    forms.insert(forms.end(), {json, Replaced(json, {{"/", "\\/"}}),
                               Replaced(json, {{"<", "\\u003c"}, {">", "\\u003e"}, {"&", "\\u0026"}})});
  }
  for (const char* spared : {"-_.~", "-_.~/", "-_.~!*'()", "-_.*", "-_."}) {
    forms.push_back(PercentEncoded(secret, spared));
    forms.push_back(ReplaceAll(forms.back(), "%20", "+"));
  }
  const std::string xml = Replaced(secret, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
  forms.insert(forms.end(), {xml, Replaced(xml, {{"\"", "&quot;"}}), Replaced(xml, {{"\"", "&#34;"}, {"'", "&#39;"}})});
  for (const char* apostrophe : {"&apos;", "&#39;", "&#x27;"})
    forms.push_back(Replaced(xml, {{"\"", "&quot;"}, {"'", apostrophe}}));
  for (const char* apostrophe : {"'\\''", "'\"'\"'", "''"}) forms.push_back(ReplaceAll(secret, "'", apostrophe));
  for (const char* special : {"\"$\\`", "'\\", " !\"$&'()*,;<>?[\\]^`{|}"})
    forms.push_back(Backslashed(secret, special));
  // Outside a UTF-8 locale, bash writes other letters' bytes in octal.
  std::string octal;
  for (const unsigned char c : Backslashed(secret, "'\\"))
    octal += c < 0x80 ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  forms.push_back(std::move(octal));
  return forms;
}

std::vector<std::string> Base64Forms(std::string_view secret) {
  constexpr size_t kShortest = 6;  // a shorter piece would turn up by chance
  std::vector<std::string> forms;
  for (size_t before = 0; before < 3; ++before) {
    const size_t first = (before * 8 + 5) / 6;
    std::string form =
        Base64(std::string(before, '\0').append(secret)).substr(first, (before + secret.size()) * 8 / 6 - first);
    if (form.size() >= kShortest) forms.push_back(std::move(form));
  }
  return forms;
}

}  // namespace weft::runner
