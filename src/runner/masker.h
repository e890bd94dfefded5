#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace weft::runner {

// Hides secrets in text. Not thread-safe.
class Masker {
 public:
  // Also hides each of its lines, and its Base64, JSON, URL, XML and shell-quoted forms.
  void Add(std::string_view secret);

  bool Finds(std::string_view text) const { return !Spans(text).empty(); }

  // Each stretch of secrets, overlapping ones too, becomes ***. The number of lines stays the same.
  std::string Apply(std::string_view text) const;

  // Where the start of an endless line can be cut off without splitting a secret, even one that has only begun.
  size_t SafeCut(std::string_view text) const;

  bool empty() const { return forms_.empty(); }

 private:
  void AddLines(std::string_view text);
  void FindWrappedBase64(std::string_view text, std::vector<std::pair<size_t, size_t>>& spans) const;
  std::vector<std::pair<size_t, size_t>> Spans(std::string_view text) const;

  std::set<std::string> forms_;
  std::set<std::string> base64_forms_;
  size_t longest_ = 0;
};

}  // namespace weft::runner
