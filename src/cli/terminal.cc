#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>

#include "weft/base/environment.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::cli {
namespace {

winsize WindowOf(int fd) {
  winsize window{};
  if (ioctl(fd, TIOCGWINSZ, &window) != 0 || window.ws_col == 0 || window.ws_row == 0) window = {24, 80};
  return window;
}

std::string ShowLogLine(const Stream& stream, std::string_view line) {
  struct Mark {
    std::string_view stored;
    std::string_view shown;
    Colour colour;
  };
  constexpr std::array<Mark, 5> kMarks = {{{"##[group]", "▸ ", Colour::kBold},
                                           {"##[error]", "Error: ", Colour::kRed},
                                           {"##[warning]", "Warning: ", Colour::kYellow},
                                           {"##[notice]", "Notice: ", Colour::kCyan},
                                           {"##[debug]", "Debug: ", Colour::kDim}}};
  for (const Mark& mark : kMarks) {
    if (line.starts_with(mark.stored))
      return stream.Paint(mark.colour, std::string(mark.shown) + SafeName(line.substr(mark.stored.size())));
  }
  // A progress bar redraws its line, and only the last drawing matters.
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::string safe = SafeOutput(line.substr(line.rfind('\r') + 1));
  return safe.find('\x1b') != std::string::npos ? safe + "\x1b[0m" : safe;
}

}  // namespace

Stream::Stream(int fd)
    : fd_(fd),
      terminal_(isatty(fd) != 0),
      colour_(terminal_ && Getenv("NO_COLOR").empty() && Getenv("TERM") != "dumb") {}

Display Stream::display() const { return {colour_, terminal_ ? WindowOf(fd_).ws_col : size_t{0}}; }
size_t Stream::height() const { return WindowOf(fd_).ws_row; }

void Stream::Write(std::string_view text) const {
  try {
    WriteAll(fd_, text, "the output");
  } catch (const Error&) {
    if (fd_ != STDERR_FILENO) throw;  // there is nowhere else to say it
  }
}

void Stream::Say(std::string_view line, Colour colour) const { Write(Paint(colour, SafeName(line)) + "\n"); }

const Stream& Out() {
  static const Stream kStream(STDOUT_FILENO);
  return kStream;
}

const Stream& Err() {
  static const Stream kStream(STDERR_FILENO);
  return kStream;
}

// JSON escapes only the first 32 control characters, and terminals heed 33 more.
void PrintJson(const Json& json) {
  std::string text = ReplaceAll(DumpJson(json, Out().is_terminal() ? 2 : -1), "\x7f", "\\u007f");
  for (int code = 0x80; code < 0xa0 && text.find('\xc2') != std::string::npos; ++code) {
    text = ReplaceAll(text, std::string{'\xc2', static_cast<char>(code)}, fmt::format("\\u{:04x}", code));
  }
  Out().Write(text + "\n");
}

void PrintError(std::string_view message) {
  Err().Write(fmt::format("{} {}\n", Err().Paint(Colour::kRed, "weft:"), SafeName(message)));
}

void PrintDiagnostics(const std::vector<workflow::Diagnostic>& diagnostics) {
  for (const workflow::Diagnostic& diagnostic : diagnostics) Err().Write(diagnostic.Render(Err().display()));
}

std::string ShowLog(const Stream& stream, std::string_view lines, std::string_view prefix) {
  if (!stream.is_terminal() && prefix.empty()) return std::string(lines);
  std::string shown;
  while (!lines.empty()) {
    const std::string_view line = TakeLine(lines);
    if (stream.is_terminal() && line == "##[endgroup]") continue;
    shown.append(prefix).append(stream.is_terminal() ? ShowLogLine(stream, line) : std::string(line)).append("\n");
  }
  return shown;
}

}  // namespace weft::cli
