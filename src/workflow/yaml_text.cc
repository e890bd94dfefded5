#include "workflow/yaml_text.h"

#include <algorithm>

#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/workflow/yaml.h"

namespace weft::workflow {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr char kHiddenQuestionMark = '\xff';

size_t LineStart(std::string_view text, size_t offset) { return text.substr(0, offset).rfind('\n') + 1; }

// Where the line's value begins, if the line reads "key: value" or "- value".
size_t ValueStart(std::string_view line) {
  const size_t content = line.find_first_not_of(" -");
  if (content == kNowhere || line[content] == '#') return kNowhere;
  const size_t key_end =
      line.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.", content);
  if (key_end != kNowhere && key_end > content && (line.substr(key_end, 2) == ": " || line.substr(key_end) == ":")) {
    return std::min(line.find_first_not_of(' ', key_end + 1), line.size());
  }
  return line.substr(0, content).ends_with("- ") ? content : kNowhere;
}

size_t ClosingQuote(std::string_view text, size_t open) {
  const char quote = text[open];
  for (size_t i = open + 1; i < text.size(); ++i) {
    if (quote == '"' ? text[i] == '\\' : text.substr(i, 2) == "''") {
      ++i;
    } else if (text[i] == quote) {
      return i;
    }
  }
  return kNowhere;
}

// Visits each line that has a value and is not part of a | or > block, with the offsets of the line and the value.
template <typename Visit>
void ForEachEntryLine(std::string_view text, Visit visit) {
  size_t block_indent = kNowhere;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t start = text.size() - rest.size();
    const std::string_view line = TakeLine(rest);
    if (block_indent != kNowhere && line.find_first_not_of(' ') > block_indent) continue;
    block_indent = kNowhere;
    const size_t value = ValueStart(line);
    if (value >= line.size()) continue;
    const size_t content = line.find_first_not_of(" -");
    const size_t bare = SkipProperties(line, value);
    if (line.find_first_of("|>", bare) == bare) block_indent = content == value ? line.rfind('-', value) : content;
    if (!visit(line, start, value)) return;
  }
}

// The first line up to `limit` whose value opens a quote or a bracket that runs away.
std::optional<Diagnostic> FindRunaway(const Source& source, size_t limit) {
  const std::string_view text = source.text;
  std::optional<Diagnostic> found;
  ForEachEntryLine(text, [&](std::string_view line, size_t start, size_t value) {
    const char first = line[value];
    const std::string_view content = Trim(line.substr(value));
    std::string_view following = text.substr(std::min(start + line.size() + 1, text.size()));
    const bool open_quote = (first == '"' || first == '\'') && QuoteRunsAway(text, start + value);
    const bool open_list = first == '[' && content != "[" && !content.ends_with(',') && content.find(']') == kNowhere &&
                           ValueStart(TakeLine(following)) != kNowhere;
    if (start <= limit && (open_quote || open_list)) {
      found = Diagnostic::At(source, start + value, Severity::kError,
                             fmt::format("this {} is not closed", open_quote ? "quote" : "["));
    }
    return start <= limit && !found;
  });
  return found;
}

// yaml-cpp refuses a '?' inside a plain scalar in [...], which YAML allows.
void HideQuestionMarks(std::string& text) {
  for (size_t at = 0; (at = text.find('?', at + 1)) != kNowhere;) {
    const size_t before = text.find_last_not_of(' ', at - 1);
    const bool starts_node = before == kNowhere || std::string_view("\n-[{,").find(text[before]) != kNowhere;
    const bool marks_key = starts_node && (text[at + 1] == ' ' || text[at + 1] == '\n');
    if (!marks_key) text[at] = kHiddenQuestionMark;
  }
}

std::string LikelyCause(std::string_view line, const std::string& complaint) {
  const std::string_view value = line.substr(std::min(ValueStart(line), line.size()));
  const bool plain = value.find_first_of("'\"[{") != 0;
  if (line.find('\t') < line.find_first_not_of(" \t"))
    return "this line is indented with a tab; YAML takes spaces only";
  if (line.starts_with("<<<<<<<") || line.starts_with("=======")) return "a merge conflict is left in the file";
  if (line.find(":\u00a0") != kNowhere) return "a no-break space follows the colon; YAML takes a plain one";
  if (value.starts_with('!')) return "YAML reads a leading ! as a tag; put the expression in ${{ }} or in quotes";
  if (value.find_first_of("*@`%&") == 0) {
    if (complaint.find("anchor is not defined") != kNowhere && std::isalpha(value.size() > 1 ? value[1] : 0) != 0) {
      return fmt::format("no anchor is defined for the alias {}", value);
    }
    return fmt::format("a value that starts with {} needs quotes", value[0]);
  }
  if (!plain && value.find_first_of("[{") == 0 && value.find("${{") != kNowhere) {
    return "inside [ ] or { }, a value with ${{ }} needs quotes";
  }
  if (plain && (value.find(": ") != kNowhere || value.ends_with(':'))) {
    return "a value that holds ': ' needs quotes, or a | block";
  }
  if (complaint.starts_with("end of map not found") || complaint.starts_with("end of sequence not found") ||
      complaint.starts_with("illegal map value") || complaint.starts_with("illegal block entry")) {
    return "this does not fit the lines above it; check the indentation, colons and quotes here and just before";
  }
  return "not valid YAML: " + complaint;
}

}  // namespace

void DecodeYaml(std::string_view bytes, Source& source) {
  const auto refuse = [&](size_t offset, std::string message, Error::Kind kind = Error::kInvalid) {
    throw InvalidFile({Diagnostic::At(source, offset, Severity::kError, std::move(message))}, kind);
  };
  const Limits& limits = CurrentLimits();
  if (bytes.size() > limits.file_bytes) {
    refuse(0, fmt::format("the file is larger than the limit of {} ('max_file_mb')", FormatBytes(limits.file_bytes)),
           Error::kTooLarge);
  }
  // YAML's own rule for a file without a byte-order mark: its first character is ASCII.
  const size_t zero = bytes.substr(0, 2).find('\0');
  source.text = DecodeText(bytes, zero == 0 ? "UTF-16BE" : zero == 1 ? "UTF-16LE" : "UTF-8");
  if (source.text.find('\r') != kNowhere) source.text = ReplaceAll(ReplaceAll(source.text, "\r\n", "\n"), "\r", "\n");

  constexpr std::string_view kUndecodable = "\uFFFD";
  if (const size_t bad = source.text.find(kUndecodable); bad != kNowhere && bytes.find(kUndecodable) == kNowhere) {
    refuse(bad, "this character is not UTF-8; save the file as UTF-8");
  }
  const auto control =
      std::ranges::find_if(source.text, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; });
  if (control != source.text.end()) {
    refuse(control - source.text.begin(), fmt::format("YAML does not allow the control character U+{:04X}", *control));
  }
  // yaml-cpp gathers all the tokens between two brackets before it tells of any, so they are counted here.
  size_t marks = 0;
  for (size_t i = 0; source.text.size() > limits.yaml_values && i < source.text.size(); ++i) {
    const char c = source.text[i];
    marks += c == '"' || c == '\'' ? 1 : std::string_view("[]{},:?&!*").find(c) != kNowhere ? 2 : 0;
    if (marks <= 4 * limits.yaml_values) continue;
    refuse(i, fmt::format("the file has more punctuation than the limit of {} values allows ('max_yaml_values')",
                          limits.yaml_values));
  }
}

size_t SkipProperties(std::string_view text, size_t offset) {
  while (offset < text.size() && (text[offset] == '&' || text[offset] == '!')) {
    offset = text.find_first_not_of(" \t\n", text.find_first_of(" \t\n", offset));
  }
  return std::min(offset, text.size());
}

bool QuoteRunsAway(std::string_view text, size_t offset) {
  const size_t close = ClosingQuote(text, offset);
  if (close == kNowhere) return true;
  const size_t first_break = text.substr(0, close).find('\n', offset);
  if (first_break == kNowhere) return false;
  // The later lines of a string are indented further than its key. A line that is not, and that reads like an
  // entry, was never meant as part of it.
  const size_t start = LineStart(text, offset);
  const size_t key_indent = text.find_first_not_of(" -", start) - start;
  for (std::string_view rest = text.substr(first_break + 1, close - first_break); !rest.empty();) {
    const std::string_view line = TakeLine(rest);
    const bool opens_line = start + key_indent == offset && Trim(text.substr(start, key_indent)).empty();
    if (line.find_first_not_of(' ') + (opens_line ? 1 : 0) <= key_indent && ValueStart(line) != kNowhere) return true;
  }
  return false;
}

Diagnostic ExplainSyntaxError(const Source& source, size_t offset, const std::string& complaint) {
  if (auto runaway = FindRunaway(source, offset)) return *runaway;
  offset = std::min(offset, source.text.size());
  // The parser notices that only on the line after.
  if (const size_t blank = source.text.find(":\u00a0"); blank < offset) offset = blank + 1;
  std::string_view rest = std::string_view(source.text).substr(LineStart(source.text, offset));
  return Diagnostic::At(source, offset, Severity::kError, LikelyCause(TakeLine(rest), complaint));
}

ParserInput::ParserInput(std::string_view source) {
  // After "- &anchor |", yaml-cpp wants the block indented past the anchor. With the | on a line of its own it does
  // not.
  size_t copied = 0;
  ForEachEntryLine(source, [&](std::string_view line, size_t start, size_t value) {
    const size_t bare = SkipProperties(line, value);
    if (bare > value && line.find_first_not_of(" -") == value && line.find_first_of("|>", bare) == bare) {
      text_.append(source.substr(copied, start + bare - copied)).append("\n").append(value, ' ');
      copied = start + bare;
      shifts_.emplace_back(text_.size(), text_.size() - copied);
    }
    return true;
  });
  text_.append(source.substr(copied));
  HideQuestionMarks(text_);
}

size_t ParserInput::SourceOffset(int offset) const {
  const auto after = std::ranges::upper_bound(shifts_, static_cast<size_t>(std::max(offset, 0)), {},
                                              &std::pair<size_t, size_t>::first);
  return std::max(offset, 0) - (after == shifts_.begin() ? 0 : std::prev(after)->second);
}

std::string RestoreQuestionMarks(std::string text) {
  std::ranges::replace(text, kHiddenQuestionMark, '?');
  return text;
}

}  // namespace weft::workflow
