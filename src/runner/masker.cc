#include "runner/masker.h"

#include <algorithm>
#include <cstring>

#include "weft/base/crypto.h"
#include "weft/base/json.h"
#include "weft/base/text.h"
#include "weft/net/http.h"

namespace weft::runner {
namespace {

// Base64 works in threes, so a secret within longer text has three forms. This is the part of one that the bytes
// around the secret cannot change.
std::string Base64Within(std::string_view secret, size_t bytes_before) {
  const std::string encoded = Base64(std::string(bytes_before, '\0').append(secret));
  const size_t first = (bytes_before * 8 + 5) / 6;
  return encoded.substr(first, (bytes_before + secret.size()) * 8 / 6 - first);
}

std::string EscapeXml(std::string_view text) {
  std::string escaped(text);
  for (const auto& [from, to] :
       {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&apos;"}}) {
    escaped = ReplaceAll(escaped, from, to);
  }
  return escaped;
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
  const std::string json = DumpJson(secret);
  for (const std::string& form :
       {std::string(secret), json.substr(1, json.size() - 2), net::EncodeComponent(secret), EscapeXml(secret),
        ReplaceAll(secret, "'", "'\\''"), ReplaceAll(secret, "'", "''"), Base64(secret)}) {
    AddLines(form);
  }
  constexpr size_t kShortestEncoded = 6;  // a shorter piece would turn up by chance
  for (size_t before = 0; before < 3; ++before) {
    const std::string encoded = Base64Within(secret, before);
    if (encoded.size() >= kShortestEncoded) AddLines(encoded);
  }
  // The base64 program breaks its lines after 76 characters.
  const std::string whole = Base64Within(secret, 0);
  constexpr size_t kWrap = 76;
  for (size_t start = 0; whole.size() > kWrap && start + kShortestEncoded <= whole.size(); start += kWrap) {
    AddLines(whole.substr(start, kWrap));
  }
}

std::vector<std::pair<size_t, size_t>> Masker::Spans(std::string_view text) const {
  std::vector<std::pair<size_t, size_t>> spans;
  for (const std::string& form : forms_) {
    for (size_t from = 0; from < text.size();) {
      const void* found = memmem(text.data() + from, text.size() - from, form.data(), form.size());
      if (found == nullptr) break;
      from = static_cast<const char*>(found) - text.data();
      spans.emplace_back(from, from + form.size());
      ++from;
    }
  }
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
