#pragma once

#include <string>
#include <string_view>

namespace weft {

/// Decodes a file's bytes to UTF-8, in the encoding that its byte-order mark names or else in `unmarked`. The mark
/// is dropped, and bytes that are not of that encoding become U+FFFD.
std::string DecodeText(std::string_view bytes, const char* unmarked = "UTF-8");

/// Whether what DecodeText made of `bytes` lost nothing, and is text.
bool IsFaithful(std::string_view text, std::string_view bytes);

/// Upper-cases letter by letter, as GitHub does to compare strings.
std::string FoldCase(std::string_view text);

size_t CountCharacters(std::string_view text);
std::string_view FirstCharacters(std::string_view text, size_t count);

/// The terminal columns that `text` takes. Colour sequences take none.
size_t DisplayWidth(std::string_view text);

/// Cuts the middle out of plain text that is wider than `width`: the ends of a job's name tell it from others.
std::string FitWidth(std::string_view text, size_t width);

/// Output that a terminal can show safely: lines, tabs and colours stay, and other control sequences go.
std::string SafeOutput(std::string_view text);

/// A name as one line without any control characters.
std::string SafeName(std::string_view text);

}  // namespace weft
