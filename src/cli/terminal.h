#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weft/base/json.h"
#include "weft/base/table.h"
#include "weft/workflow/diagnostics.h"

namespace weft::cli {

// Standard output or standard error.
class Stream {
 public:
  explicit Stream(int fd);

  bool is_terminal() const { return terminal_; }

  // Asked afresh each time, since a window can be resized.
  Display display() const;
  size_t height() const;

  std::string Paint(Colour colour, std::string_view text) const { return Display{colour_}.Paint(colour, text); }

  void Write(std::string_view text) const;

  // One line that may hold users' text, and so is made safe for a terminal.
  void Say(std::string_view line, Colour colour = Colour::kNone) const;

 private:
  int fd_;
  bool terminal_;
  bool colour_;
};

const Stream& Out();
const Stream& Err();

void PrintJson(const Json& json);
void PrintError(std::string_view message);
void PrintDiagnostics(const std::vector<workflow::Diagnostic>& diagnostics);

// Whole lines of a job's log, each after `prefix`. A terminal gets them safe, and with colours for the ##[...] marks.
std::string ShowLog(const Stream& stream, std::string_view lines, std::string_view prefix = "");

}  // namespace weft::cli
