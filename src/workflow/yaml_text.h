#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/workflow/diagnostics.h"

/// What has to be read from a YAML file's text, because yaml-cpp's events do not tell it.
namespace weft::workflow {

/// Fills `source.text`. Throws InvalidFile if the bytes are too many or are not text.
void DecodeYaml(std::string_view bytes, Source& source);

/// The offset of a node's content, past any anchor and tag.
size_t SkipProperties(std::string_view text, size_t offset);

/// Whether the quote at `offset` is never closed, or only by a quote that belongs to a later entry.
bool QuoteRunsAway(std::string_view text, size_t offset);

/// Turns yaml-cpp's complaint into the likely cause, which often stands before the place where it gave up.
Diagnostic ExplainSyntaxError(const Source& source, size_t offset, const std::string& complaint);

/// A file's text, changed where yaml-cpp would refuse valid YAML.
class ParserInput {
 public:
  explicit ParserInput(std::string_view source);

  const std::string& text() const { return text_; }
  size_t SourceOffset(int offset) const;

 private:
  std::string text_;
  std::vector<std::pair<size_t, size_t>> shifts_;  // from this offset on, the text is this much longer
};

/// In a ParserInput, most question marks are a byte that UTF-8 never uses.
std::string RestoreQuestionMarks(std::string text);

}  // namespace weft::workflow
