#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

std::string_view Trim(std::string_view text);

/// The trimmed, non-empty parts between any of `separators`.
std::vector<std::string> SplitList(std::string_view text, std::string_view separators);

/// Splits a command line as a shell would, with quotes and backslashes, and expands nothing.
std::vector<std::string> SplitWords(std::string_view line);

/// Removes the first line from `text` and returns it without its newline.
std::string_view TakeLine(std::string_view& text);

/// These change and compare ASCII letters only, as is right for keys, labels and header names.
std::string ToLower(std::string_view text);
std::string ToUpper(std::string_view text);
bool EqualsIgnoreCase(std::string_view left, std::string_view right);

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to);

/// The whole of `text` as a decimal integer.
std::optional<int64_t> ParseInteger(std::string_view text);

/// "1 job", "2 jobs".
std::string Count(int64_t count, std::string_view noun);

/// "a", "a and b", "a, b and c"; past `most` items, "a, b and 7 more".
std::string ListInWords(const std::vector<std::string>& items, std::string_view conjunction = "and", size_t most = 12);

/// "512 B", "1.5 MB".
std::string FormatBytes(int64_t bytes);

/// "; did you mean 'NEAREST'?" if one of `known` is a likely spelling of `word`, or else nothing.
std::string DidYouMean(std::string_view word, const std::vector<std::string>& known);

}  // namespace weft
