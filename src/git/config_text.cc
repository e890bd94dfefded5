#include "git/config_text.h"

#include "weft/base/error.h"
#include "weft/base/text.h"

namespace weft::git {
namespace {

/// Removes a value from `text`, up to any of `stops` outside quotes, and returns it without quotes and escapes.
std::string TakeConfigValue(std::string_view& text, std::string_view stops) {
  std::string value;
  for (bool quoted = false; !text.empty(); text.remove_prefix(1)) {
    if (!quoted && stops.find(text[0]) != std::string_view::npos) break;
    if (text[0] == '"') {
      quoted = !quoted;
      continue;
    }
    if (text[0] == '\\' && text.size() > 1) text.remove_prefix(1);
    value += text[0];
  }
  return std::string(Trim(value));
}

std::string QuoteConfig(std::string_view text) {
  return '"' + ReplaceAll(ReplaceAll(ReplaceAll(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n") + '"';
}

}  // namespace

std::map<std::string, ConfigSection> ParseSubsections(std::string_view text, std::string_view section) {
  std::map<std::string, ConfigSection> found;
  ConfigSection* current = nullptr;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (!text.empty()) {
    std::string_view line = Trim(TakeLine(text));
    if (line.starts_with('[')) {
      line.remove_prefix(1);
      const bool wanted = EqualsIgnoreCase(TakeConfigValue(line, " \t]"), section);
      const std::string name = TakeConfigValue(line, "]");
      current = wanted ? &found[name] : nullptr;
      line.remove_prefix(line.empty() ? 0 : 1);
    }
    const std::string key = ToLower(TakeConfigValue(line, "=#;"));
    if (current == nullptr || !line.starts_with('=')) continue;
    line.remove_prefix(1);
    (*current)[key] = TakeConfigValue(line, "#;");
  }
  return found;
}

std::string FormatSection(std::string_view section, std::string_view name, const ConfigSection& settings) {
  std::string text = fmt::format("[{}{}]\n", section, name.empty() ? "" : " " + QuoteConfig(name));
  for (const auto& [key, value] : settings) {
    // Quotes only where needed, as git does: some tools search this file without parsing it.
    const bool plain = value.find_first_of(" \t\r\n\"\\#;") == std::string::npos;
    text += fmt::format("\t{} = {}\n", key, plain ? value : QuoteConfig(value));
  }
  return text;
}

}  // namespace weft::git
