#include "runner/masker.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "runner/secret_forms.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

constexpr size_t kNarrowestWrap = 60;  // programs break Base64 after 60, 64 or 76 characters
constexpr size_t kShortestPiece = 4;

// The length of the longest end of `left` that `right` starts with, or 0 if it is too short to tell.
size_t Overlap(std::string_view left, std::string_view right) {
  for (size_t length = std::min(left.size(), right.size()); length >= kShortestPiece; --length) {
    if (left.ends_with(right.substr(0, length))) return length;
  }
  return 0;
}

// The Base64 that a line ends with, if that is all of the line or is as long as a wrapped one.
std::string_view Base64AtEnd(std::string_view line) {
  constexpr size_t kWidestWrap = 200;
  line = Trim(line);
  if (line.size() > kWidestWrap) return {};
  const auto other = std::find_if(line.rbegin(), line.rend(), [](unsigned char c) {
    return std::isalnum(c) == 0 && c != '+' && c != '/' && c != '=';
  });
  const std::string_view run(other.base(), line.end());
  return run.size() == line.size() || run.size() >= kNarrowestWrap ? run : std::string_view();
}

}  // namespace

void Masker::AddLines(std::string_view text) {
  for (std::string& line : SplitList(text, "\r\n")) {
    longest_ = std::max(longest_, line.size());
    forms_.insert(std::move(line));
  }
}

void Masker::Add(std::string_view secret) {
  if (Trim(secret).empty()) return;
  AddLines(secret);
  AddLines(Base64(secret));
  for (const std::string& form : EscapedForms(secret)) AddLines(form);
  for (std::string& form : Base64Forms(secret)) {
    AddLines(form);
    base64_forms_.insert(std::move(form));
  }
}

// Each line is judged alone, since the next may not have come yet.
void Masker::FindWrappedBase64(std::string_view text, std::vector<std::pair<size_t, size_t>>& spans) const {
  for (std::string_view rest = text; !rest.empty() && !base64_forms_.empty();) {
    const std::string_view run = Base64AtEnd(TakeLine(rest));
    if (run.size() < kShortestPiece) continue;
    const size_t start = run.data() - text.data();
    const size_t end = start + run.size();
    for (const std::string& form : base64_forms_) {
      if (const size_t tail = Overlap(form, run)) spans.emplace_back(start, start + tail);
      if (run.size() < kNarrowestWrap) continue;
      if (const size_t head = Overlap(run, form)) spans.emplace_back(end - head, end);
      if (memmem(form.data(), form.size(), run.data(), run.size()) != nullptr) spans.emplace_back(start, end);
    }
  }
}

std::vector<std::pair<size_t, size_t>> Masker::Spans(std::string_view text) const {
  std::vector<std::pair<size_t, size_t>> spans;
  for (const std::string& form : forms_) {
    for (size_t from = 0, covered = 0; from < text.size(); from = covered - form.size() + 1) {
      const void* found = memmem(text.data() + from, text.size() - from, form.data(), form.size());
      if (found == nullptr) break;
      const size_t start = static_cast<const char*>(found) - text.data();
      size_t end = start + form.size();
      // A form that overlaps itself repeats, so its next turn is told from the added bytes alone.
      if (start < covered) {
        const std::string_view turn = text.substr(covered, end - covered);
        while (text.substr(end).starts_with(turn)) end += turn.size();
      }
      spans.emplace_back(start, end);
      covered = end;
    }
  }
  FindWrappedBase64(text, spans);
  std::ranges::sort(spans);
  std::vector<std::pair<size_t, size_t>> merged;
  for (const auto& span : spans) {
    if (merged.empty() || span.first > merged.back().second) merged.push_back(span);
    merged.back().second = std::max(merged.back().second, span.second);
  }
  return merged;
}

std::string Masker::Apply(std::string_view text) const {
  std::string masked;
  size_t done = 0;
  for (const auto& [start, end] : Spans(text)) {
    masked.append(text.substr(done, start - done)).append("***");
    done = end;
  }
  return masked.append(text.substr(done));
}

size_t Masker::SafeCut(std::string_view text) const {
  size_t cut = text.size() - std::min(longest_, text.size() / 2);
  for (const auto& [start, end] : Spans(text)) {
    if (start < cut && cut < end) cut = start > 0 ? start : end;
  }
  return cut;
}

}  // namespace weft::runner
