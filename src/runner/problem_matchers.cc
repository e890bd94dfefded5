#include "runner/problem_matchers.h"

#include <map>

#include <re2/re2.h>

#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::runner {
namespace {

using Captured = std::map<std::string, std::string>;

struct LinePattern {
  std::unique_ptr<RE2> regexp;
  std::map<std::string, int> groups;  // "file", "line"... to the group that holds it
  bool loop = false;

  // Adds what the line tells to `captured`.
  bool Match(std::string_view line, Captured& captured) const {
    const re2::StringPiece text(line.data(), line.size());
    if (!regexp->Match(text, 0, line.size(), RE2::UNANCHORED, nullptr, 0)) return false;  // far quicker without groups
    std::vector<re2::StringPiece> found(regexp->NumberOfCapturingGroups() + 1);
    regexp->Match(text, 0, line.size(), RE2::UNANCHORED, found.data(), static_cast<int>(found.size()));
    for (const auto& [field, group] : groups) {
      if (static_cast<size_t>(group) < found.size() && !found[group].empty())
        captured[field] = std::string(found[group]);
    }
    return true;
  }
};

LinePattern ReadLinePattern(const Json& json) {
  LinePattern pattern{
      std::make_unique<RE2>(json.at("regexp").get<std::string>(), RE2::Quiet), {}, json.value("loop", false)};
  for (const auto& member : json.items()) {
    if (member.value().is_number_unsigned()) pattern.groups[member.key()] = member.value();
  }
  return pattern;
}

std::optional<model::Annotation> AnnotationOf(Captured captured, const std::string& default_severity,
                                              const Path& workspace) {
  const std::string severity = ToLower(captured["severity"].empty() ? default_severity : captured["severity"]);
  const std::string level = severity.empty() || severity.ends_with("error") ? "failure" : severity;
  if (Trim(captured["message"]).empty() || (level != "failure" && level != "warning" && level != "notice"))
    return std::nullopt;
  model::Annotation annotation{level, captured["message"], captured["code"]};
  if (!captured["file"].empty()) {
    const Path file = workspace / Path(captured["fromPath"]).parent_path() / captured["file"];
    annotation.path = IsWithin(file, workspace) ? file.lexically_normal().lexically_relative(workspace) : file;
  }
  annotation.start_line = ParseInteger(captured["line"]);
  annotation.start_column = ParseInteger(captured["column"]);
  return annotation;
}

}  // namespace

struct ProblemMatchers::Matcher {
  std::string owner;
  std::string severity;
  std::vector<LinePattern> patterns;
  std::vector<std::optional<Captured>> progress;  // [i]: the lines just before matched patterns 0 to i

  std::optional<Captured> Advance(std::string_view line) {
    for (size_t i = patterns.size(); i-- > 0;) {
      std::optional<Captured> captured = i == 0 ? Captured() : progress[i - 1];
      if (captured && !patterns[i].Match(line, *captured)) captured.reset();
      if (!captured || i + 1 < patterns.size()) {
        progress[i] = std::move(captured);
        continue;
      }
      for (size_t j = 0; j < i; ++j) {
        if (!patterns[i].loop || j + 1 != i) progress[j].reset();
      }
      return captured;
    }
    return std::nullopt;
  }
};

ProblemMatchers::ProblemMatchers() = default;
ProblemMatchers::~ProblemMatchers() = default;

std::vector<std::string> ProblemMatchers::Add(const Path& file) {
  std::vector<std::string> warnings;
  const Json config = ParseJson(DecodeText(ReadFile(file, 1 << 20)));
  try {
    for (const Json& entry : config.at("problemMatcher")) {
      auto matcher = std::make_unique<Matcher>(Matcher{entry.at("owner"), entry.value("severity", "")});
      for (const Json& pattern : entry.at("pattern")) matcher->patterns.push_back(ReadLinePattern(pattern));
      matcher->progress.resize(matcher->patterns.size());
      Remove(matcher->owner);
      const auto bad =
          std::ranges::find_if(matcher->patterns, [](const LinePattern& one) { return !one.regexp->ok(); });
      if (bad != matcher->patterns.end()) {
        warnings.push_back(
            fmt::format("The problem matcher '{}' is left out: {}", matcher->owner, bad->regexp->error()));
        continue;
      }
      const std::lock_guard lock(mutex_);
      matchers_.insert(matchers_.begin(), std::move(matcher));
      empty_ = false;
    }
  } catch (const Json::exception& error) {
    throw Error(Error::kInvalid, "{} is no problem matcher: {}", file.string(), error.what());
  }
  return warnings;
}

void ProblemMatchers::Remove(const std::string& owner) {
  const std::lock_guard lock(mutex_);
  std::erase_if(matchers_, [&](const auto& matcher) { return EqualsIgnoreCase(matcher->owner, owner); });
  empty_ = matchers_.empty();
}

std::optional<model::Annotation> ProblemMatchers::Match(std::string_view line, const Path& workspace) {
  const std::string plain = line.find('\x1b') != std::string_view::npos ? SafeName(line) : "";
  const std::lock_guard lock(mutex_);
  for (const auto& matcher : matchers_) {
    if (auto captured = matcher->Advance(plain.empty() ? line : plain))
      return AnnotationOf(*captured, matcher->severity, workspace);
  }
  return std::nullopt;
}

}  // namespace weft::runner
