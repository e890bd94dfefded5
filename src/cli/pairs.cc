#include "cli/pairs.h"

#include <algorithm>
#include <cstdlib>

#include "cli/workflow_files.h"
#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/engine/variables.h"

namespace weft::cli {
namespace {

// Takes the value that starts `text`, and the rest of its last line.
std::string TakeEnvValue(std::string_view& text) {
  const size_t start = std::min(text.find_first_not_of(" \t"), text.size());
  const char quote = text.find_first_of("\"'", start) == start ? text[start] : '\0';
  if (quote == '\0') {
    const std::string_view line = TakeLine(text);
    return std::string(Trim(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
  }
  std::string value;
  for (size_t i = start + 1; i < text.size(); ++i) {
    if (text[i] == quote) {
      text.remove_prefix(i + 1);
      const std::string_view after = Trim(TakeLine(text));
      if (after.empty() || after.starts_with('#')) return value;
      throw Error(Error::kInvalid, "text follows this value's closing quote");
    }
    const bool escape = quote == '"' && text[i] == '\\' && text.find_first_of("n\"\\", i + 1) == i + 1;
    value += !escape ? text[i] : text[++i] == 'n' ? '\n' : text[i];
  }
  throw Error(Error::kInvalid, "this value's quote is not closed");
}

}  // namespace

expr::Object ParsePairFlags(const std::string& flag, const std::vector<std::string>& values, bool from_environment) {
  expr::Object pairs;
  for (const std::string& pair : values) {
    const size_t equals = pair.find('=');
    const char* inherited = from_environment && equals == std::string::npos ? std::getenv(pair.c_str()) : nullptr;
    if (inherited == nullptr && (equals == 0 || equals == std::string::npos)) {
      throw from_environment
          ? Error(Error::kInvalid, "{} takes NAME=VALUE, or the name of a variable that is set{}", flag,
                  pair == ToUpper(pair) ? fmt::format(", which {:.60} is not", pair)
                                        : "")  // anything else may be a value
          : Error(Error::kInvalid, "{} takes NAME=VALUE, not '{}'", flag, pair);
    }
    if (from_environment) engine::CheckVariableName(pair.substr(0, equals));
    pairs.Set(pair.substr(0, equals), inherited != nullptr ? inherited : pair.substr(equals + 1));
  }
  return pairs;
}

expr::Object ReadEnvFile(const std::string& path) {
  const workflow::Source source{
      path, ReplaceAll(ReplaceAll(DecodeText(ReadInput(path, CurrentLimits().file_bytes)), "\r\n", "\n"), "\r", "\n")};
  expr::Object pairs;
  for (std::string_view rest = source.text; !rest.empty();) {
    const size_t start = source.text.size() - rest.size();
    std::string_view line = TakeLine(rest);
    if (Trim(line).empty() || Trim(line).starts_with('#')) continue;
    try {
      const size_t equals = line.find('=');
      if (line.find('\0') != std::string_view::npos)
        throw Error(Error::kInvalid, "this is not UTF-8; save the file as UTF-8");
      if (equals == std::string_view::npos) throw Error(Error::kInvalid, "this line is not NAME=VALUE");
      line = Trim(line.substr(0, equals));
      const std::string name(line.starts_with("export ") ? Trim(line.substr(7)) : line);
      engine::CheckVariableName(name);
      rest = std::string_view(source.text).substr(start + equals + 1);
      const std::string value = TakeEnvValue(rest);
      if (value.find("\uFFFD") != std::string::npos)
        throw Error(Error::kInvalid, "this value is not UTF-8; save the file as UTF-8");
      pairs.Set(name, value);
    } catch (const Error& error) {
      throw Error(Error::kInvalid, "{}",
                  workflow::Diagnostic::At(source, start, workflow::Severity::kError, error.what()).Headline());
    }
  }
  return pairs;
}

expr::Object GatherVariables(const std::string& file, const std::string& flag, const std::vector<std::string>& pairs) {
  expr::Object all = file.empty() ? expr::Object() : ReadEnvFile(file);
  all.Merge(ParsePairFlags(flag, pairs, true));
  return all;
}

}  // namespace weft::cli
