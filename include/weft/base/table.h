#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

enum class Colour { kNone, kBold, kDim, kRed, kGreen, kYellow, kCyan };

/// What a stream can show. The default is a pipe: no colour, and no limit on width.
struct Display {
  bool colour = false;
  size_t width = 0;

  std::string Paint(Colour with, std::string_view text) const;
};

/// Rows of users' text, which stays text in each format.
class Table {
 public:
  enum Layout {
    kLeft,
    kRight,
    kShrinks,  ///< To the left, and gives way on a narrow terminal.
  };
  struct Column {
    std::string title;
    Layout layout = kLeft;
  };
  struct Cell {
    Cell(std::string content, Colour paint = Colour::kNone) : text(std::move(content)), colour(paint) {}
    Cell(const char* content) : text(content) {}
    std::string text;
    Colour colour = Colour::kNone;
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  /// REQUIRES: a cell for each column.
  void Add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }
  bool empty() const { return rows_.empty(); }

  /// Aligned columns. One whose cells are all empty is left out.
  std::string ToText(const Display& display) const;
  std::string ToMarkdown() const;

  /// RFC 4180. A cell that a spreadsheet would run as a formula gets a leading apostrophe.
  std::string ToCsv() const;

 private:
  std::vector<Cell> Header() const;
  std::vector<size_t> Widths(size_t available) const;

  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

/// Escapes whatever Markdown would read as markup or a mention.
std::string EscapeMarkdown(std::string_view text);

}  // namespace weft
