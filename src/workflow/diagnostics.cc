#include "weft/workflow/diagnostics.h"

#include <algorithm>
#include <tuple>

#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::workflow {
namespace {

constexpr size_t kExcerptSide = 120;  // characters on each side of a fault

std::string FirstHeadline(const std::vector<Diagnostic>& diagnostics) {
  const auto first = std::ranges::find(diagnostics, Severity::kError, &Diagnostic::severity);
  return first != diagnostics.end() ? first->Headline() : "the file is not valid";
}

}  // namespace

Diagnostic Diagnostic::At(const Source& source, size_t offset, Severity severity, std::string message) {
  const std::string_view text = source.text;
  // A fault at the very end belongs to the last line, not to an empty one after it.
  offset = std::min(offset, text.size() - (text.ends_with('\n') ? 1 : 0));
  std::string_view before = text.substr(0, offset);
  const auto line = static_cast<int>(std::ranges::count(before, '\n')) + 1;
  before.remove_prefix(before.rfind('\n') + 1);
  const size_t column = CountCharacters(before);
  std::string_view rest = text.substr(offset);
  const std::string_view after = TakeLine(rest);

  const size_t hidden = FirstCharacters(before, column - std::min(column, kExcerptSide)).size();
  const std::string left = (hidden > 0 ? "…" : "") + SafeName(before.substr(hidden));
  const std::string_view right = FirstCharacters(after, kExcerptSide);
  return {.severity = severity,
          .file = source.name,
          .line = line,
          .column = static_cast<int>(column) + 1,
          .message = std::move(message),
          .excerpt = left + SafeName(right) + (right.size() < after.size() ? "…" : ""),
          .caret = static_cast<int>(DisplayWidth(left))};
}

std::string Diagnostic::Headline() const {
  return fmt::format("{}:{}:{}: {}{}", file, line, column, severity == Severity::kWarning ? "warning: " : "", message);
}

std::string Diagnostic::Render(const Display& display) const {
  const std::string number = fmt::format("{:>5}", line);
  return fmt::format("{}\n{} {}\n{} {:{}}{}\n", display.Paint(Colour::kBold, SafeName(Headline())),
                     display.Paint(Colour::kDim, number + " |"), SafeName(excerpt),
                     display.Paint(Colour::kDim, std::string(number.size(), ' ') + " |"), "", std::max(caret, 0),
                     display.Paint(severity == Severity::kError ? Colour::kRed : Colour::kYellow, "^"));
}

InvalidFile::InvalidFile(std::vector<Diagnostic> diagnostics, Kind kind)
    : Error(kind, "{}", FirstHeadline(diagnostics)), diagnostics_(std::move(diagnostics)) {}

void Diagnostics::Add(Diagnostic diagnostic) {
  const bool is_error = diagnostic.severity == Severity::kError;
  if (is_error || wants_warnings()) all_.push_back(std::move(diagnostic));
  if (!is_error || ++error_count_ < kMostOfAKind) return;
  all_.back().message += fmt::format(" (stopping after {} errors)", kMostOfAKind);
  ThrowIfErrors();
}

std::vector<Diagnostic> Diagnostics::Sorted() const {
  std::vector<Diagnostic> sorted = all_;
  std::ranges::stable_sort(sorted, {}, [](const Diagnostic& d) { return std::tie(d.file, d.line, d.column); });
  // What an anchor holds is checked once for each alias.
  const auto same = [](const Diagnostic& a, const Diagnostic& b) { return a.Headline() == b.Headline(); };
  sorted.erase(std::unique(sorted.begin(), sorted.end(), same), sorted.end());
  return sorted;
}

void Diagnostics::ThrowIfErrors() const {
  if (error_count_ > 0) throw InvalidFile(Sorted());
}

}  // namespace weft::workflow
