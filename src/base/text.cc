#include "weft/base/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

#include <fmt/format.h>

namespace weft {
namespace {

char LowerLetter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
char UpperLetter(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c; }

// Insertions, deletions, changes and swaps of neighbours.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1), above(b.size() + 1), row(b.size() + 1);
  std::iota(above.begin(), above.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], before[j - 2] + 1);
    }
    before.swap(above);
    above.swap(row);
  }
  return above.back();
}

}  // namespace

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\v\f";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return text.substr(text.size());
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string> SplitList(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (const std::string_view part = Trim(text.substr(start, end - start)); !part.empty()) parts.emplace_back(part);
    start = end + 1;
  }
  return parts;
}

std::vector<std::string> SplitWords(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const bool separates = quote == 0 && (c == ' ' || c == '\t' || c == '\n');
    if (!separates && !in_word) words.emplace_back();
    in_word = !separates;
    if (separates) continue;
    const bool escapes = c == '\\' && i + 1 < line.size() &&
                         (quote == 0 || (quote == '"' && (line[i + 1] == '"' || line[i + 1] == '\\')));
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += escapes ? line[++i] : c;
    }
  }
  return words;
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::string ToLower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), LowerLetter);
  return result;
}

std::string ToUpper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), UpperLetter);
  return result;
}

bool EqualsIgnoreCase(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, LowerLetter, LowerLetter);
}

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t found = 0; (found = text.find(from)) != std::string_view::npos; text.remove_prefix(found + from.size())) {
    result.append(text.substr(0, found)).append(to);
  }
  return result.append(text);
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::string Count(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string ListInWords(const std::vector<std::string>& items, std::string_view conjunction, size_t most) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  const size_t leading = std::min(items.size() - 1, most);
  const size_t rest = items.size() - leading;
  return fmt::format("{} {} {}", fmt::join(items.data(), items.data() + leading, ", "), conjunction,
                     rest == 1 ? items.back() : fmt::format("{} more", rest));
}

std::string FormatBytes(int64_t bytes) {
  constexpr std::array kUnits = {"B", "KB", "MB", "GB", "TB"};
  auto size = static_cast<double>(bytes);
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.{}g} {}", size, size < 999 ? 3 : 4, kUnits[unit]);
}

std::string DidYouMean(std::string_view word, const std::vector<std::string>& known) {
  constexpr size_t kLongestWord = 100;
  if (word.size() > kLongestWord) return "";
  const std::string lower = ToLower(word);
  const size_t tolerance = std::clamp<size_t>(word.size() / 3, 1, 3);
  const std::string* nearest = nullptr;
  size_t least = tolerance + 2;
  for (const std::string& candidate : known) {
    if (candidate.size() > kLongestWord) continue;
    const std::string other = ToLower(candidate);
    size_t distance = EditDistance(lower, other);
    // A word cut short or run on ("timeout", "environment") ranks behind every true misspelling.
    const bool shares_start =
        std::min(lower.size(), other.size()) >= 3 && (other.starts_with(lower) || lower.starts_with(other));
    if (distance > tolerance) distance = shares_start ? tolerance + 1 : least;
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest == nullptr ? "" : fmt::format("; did you mean '{}'?", *nearest);
}

}  // namespace weft
