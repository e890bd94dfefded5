#include "weft/base/unicode.h"

#include <algorithm>

#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include "weft/base/text.h"

namespace weft {
namespace {

constexpr char kEscape = '\x1b';
constexpr std::string_view kReplacement = "\uFFFD";

// Removes the first character from `text`. Negative if the bytes are not UTF-8.
UChar32 TakeCharacter(std::string_view& text) {
  const auto size = static_cast<int32_t>(std::min<size_t>(text.size(), U8_MAX_LENGTH));
  int32_t length = 0;
  UChar32 character = 0;
  U8_NEXT(text.data(), length, size, character);
  text.remove_prefix(length);
  return character;
}

size_t CharacterWidth(UChar32 character) {
  if (character < 0x300) return 1;
  if ((U_GET_GC_MASK(character) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) return 0;
  const int width = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
  return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

// Removes the sequence that starts `text` with an escape. An unfinished one ends with its line.
std::string_view TakeEscapeSequence(std::string_view& text) {
  size_t end = 1;
  const char kind = text.size() > 1 ? text[1] : '\n';
  if (std::string_view("]PX^_").find(kind) != std::string_view::npos) {
    end = std::min(text.find_first_of("\a\n\x1b", 2), text.size());
  } else {
    if (kind == '[') ++end;
    const char last_parameter = kind == '[' ? '?' : '/';
    while (end < text.size() && text[end] >= ' ' && text[end] <= last_parameter) ++end;
    if (end < text.size() && text[end] >= '0' && text[end] <= '~') ++end;
  }
  const std::string_view sequence = text.substr(0, end);
  text.remove_prefix(end);
  return sequence;
}

bool SetsColour(std::string_view sequence) {
  return sequence.starts_with("\x1b[") && sequence.ends_with('m') &&
         sequence.find_first_not_of("0123456789;:", 2) == sequence.size() - 1;
}

std::string DropControls(std::string_view text, bool one_plain_line) {
  std::string safe;
  safe.reserve(text.size());
  while (!text.empty()) {
    const size_t plain = std::ranges::find_if(text, [](unsigned char c) { return c < ' ' || c > '~'; }) - text.begin();
    safe.append(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) break;
    if (text[0] == kEscape) {
      if (const auto sequence = TakeEscapeSequence(text); !one_plain_line && SetsColour(sequence)) safe += sequence;
      continue;
    }
    const char* start = text.data();
    const UChar32 character = TakeCharacter(text);
    if (character == '\n' || character == '\t') {
      safe += one_plain_line ? ' ' : static_cast<char>(character);
    } else if (character == '\r') {
      if (!text.starts_with('\n')) safe += one_plain_line ? ' ' : '\n';
    } else if (character < 0) {
      safe += kReplacement;
    } else if (u_charType(character) != U_CONTROL_CHAR) {
      safe.append(start, text.data());
    }
  }
  return safe;
}

bool IsAscii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

}  // namespace

std::string DecodeText(std::string_view bytes, const char* unmarked) {
  const auto size = static_cast<int32_t>(bytes.size());
  UErrorCode status = U_ZERO_ERROR;
  int32_t mark = 0;
  const char* marked = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &status);
  std::string text;
  icu::UnicodeString(bytes.data() + mark, size - mark, marked != nullptr ? marked : unmarked).toUTF8String(text);
  return text;
}

bool IsFaithful(std::string_view text, std::string_view bytes) {
  constexpr size_t kAbsent = std::string_view::npos;
  return text.find('\0') == kAbsent && (text.find("\uFFFD") == kAbsent || bytes.find("\uFFFD") != kAbsent);
}

std::string FoldCase(std::string_view text) {
  if (IsAscii(text)) return ToUpper(text);
  constexpr UChar32 kDotlessI = 0x131;  // .NET's ordinal comparison keeps it apart from I
  icu::UnicodeString upper;
  while (!text.empty()) {
    const UChar32 character = TakeCharacter(text);
    upper.append(character < 0 ? 0xFFFD : character == kDotlessI ? character : u_toupper(character));
  }
  std::string folded;
  return upper.toUTF8String(folded);
}

size_t CountCharacters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return !U8_IS_TRAIL(byte); });
}

std::string_view FirstCharacters(std::string_view text, size_t count) {
  std::string_view rest = text;
  for (; count > 0 && !rest.empty(); --count) TakeCharacter(rest);
  return text.substr(0, text.size() - rest.size());
}

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    if (text[0] == kEscape) {
      TakeEscapeSequence(text);
    } else {
      width += CharacterWidth(TakeCharacter(text));
    }
  }
  return width;
}

std::string FitWidth(std::string_view text, size_t width) {
  size_t remaining = DisplayWidth(text);
  if (remaining <= width) return std::string(text);
  if (width == 0) return "";
  std::string_view tail = text;
  size_t head = 0;
  while (head + 2 <= width / 3) head += CharacterWidth(TakeCharacter(tail));
  const std::string_view start = text.substr(0, text.size() - tail.size());
  for (remaining -= head; !tail.empty() && head + 1 + remaining > width;) {
    remaining -= CharacterWidth(TakeCharacter(tail));
  }
  return std::string(start).append("…").append(tail);
}

std::string SafeOutput(std::string_view text) { return DropControls(text, false); }
std::string SafeName(std::string_view text) { return DropControls(text, true); }

}  // namespace weft
