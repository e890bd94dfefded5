#include "weft/base/table.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft {
namespace {

constexpr size_t kColumnGap = 2;
constexpr size_t kNarrowestColumn = 16;

std::string EscapeCsv(std::string_view text) {
  std::string safe = SafeName(text);
  if (Trim(safe).find_first_of("=+-@") == 0) safe.insert(0, "'");
  if (safe.find_first_of("\",;") == std::string::npos) return safe;
  return fmt::format("\"{}\"", ReplaceAll(safe, "\"", "\"\""));
}

}  // namespace

std::string Display::Paint(Colour with, std::string_view text) const {
  constexpr std::array kCodes = {0, 1, 2, 31, 32, 33, 36};
  if (!colour || with == Colour::kNone || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<size_t>(with)), text);
}

std::vector<Table::Cell> Table::Header() const {
  std::vector<Cell> header;
  header.reserve(columns_.size());
  for (const Column& column : columns_) header.emplace_back(column.title, Colour::kBold);
  return header;
}

std::vector<size_t> Table::Widths(size_t available) const {
  std::vector<size_t> widths(columns_.size());
  size_t total = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    for (const auto& row : rows_) widths[i] = std::max(widths[i], DisplayWidth(SafeName(row[i].text)));
    if (widths[i] == 0) continue;
    widths[i] = std::max(widths[i], DisplayWidth(columns_[i].title));
    total += widths[i] + kColumnGap;
  }
  for (; available != 0 && total > available + kColumnGap; --total) {
    size_t* widest = nullptr;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const size_t to_beat = widest != nullptr ? *widest : kNarrowestColumn;
      if (columns_[i].layout == kShrinks && widths[i] > to_beat) widest = &widths[i];
    }
    if (widest == nullptr) break;
    --*widest;
  }
  return widths;
}

std::string Table::ToText(const Display& display) const {
  const std::vector<size_t> widths = Widths(display.width);
  std::string text;
  const auto add_line = [&](const std::vector<Cell>& row) {
    size_t padding = 0;
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string content = FitWidth(SafeName(row[i].text), widths[i]);
      const size_t spare = widths[i] - DisplayWidth(content);
      const bool to_right = columns_[i].layout == kRight;
      if (to_right) padding += spare;
      if (!content.empty()) text.append(std::exchange(padding, 0), ' ').append(display.Paint(row[i].colour, content));
      padding += (to_right ? 0 : spare) + kColumnGap;
    }
    text += '\n';
  };
  if (std::ranges::any_of(columns_, [](const Column& column) { return !column.title.empty(); })) add_line(Header());
  for (const auto& row : rows_) add_line(row);
  return text;
}

std::string Table::ToMarkdown() const {
  std::string text;
  const auto add_line = [&](const std::vector<Cell>& row) {
    for (const Cell& cell : row) text += fmt::format("| {} ", EscapeMarkdown(cell.text));
    text += "|\n";
  };
  add_line(Header());
  for (const Column& column : columns_) text += column.layout == kRight ? "|--:" : "|---";
  text += "|\n";
  for (const auto& row : rows_) add_line(row);
  return text;
}

std::string Table::ToCsv() const {
  std::string text;
  const auto add_line = [&](const std::vector<Cell>& row) {
    for (size_t i = 0; i < row.size(); ++i) text.append(i == 0 ? "" : ",").append(EscapeCsv(row[i].text));
    text += "\r\n";
  };
  add_line(Header());
  for (const auto& row : rows_) add_line(row);
  return text;
}

std::string EscapeMarkdown(std::string_view text) {
  std::string escaped;
  for (const char c : SafeName(text)) {
    if (std::string_view("\\`*_[]<>|~&#!$").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
    if (c == '@') escaped += "&#8203;";  // a backslash does not stop a mention, but a zero-width space does
  }
  return escaped;
}

}  // namespace weft
