#pragma once

#include <array>
#include <string>
#include <vector>

#include "weft/base/error.h"
#include "weft/base/json.h"
#include "weft/base/table.h"

namespace weft::workflow {

/// A file's name, as messages give it, and its text in UTF-8 with LF line ends.
struct Source {
  std::string name;
  std::string text;
};

enum class Severity { kError, kWarning };
constexpr std::array<std::string_view, 2> NamesOf(Severity /*tag*/) { return {"error", "warning"}; }

struct Diagnostic {
  Severity severity = Severity::kError;
  std::string file;
  int line = 1;    ///< From 1.
  int column = 1;  ///< From 1, in characters.
  std::string message;
  std::string excerpt;  ///< The line, cut down if it is very long.
  int caret = 0;        ///< The terminal columns of `excerpt` that come before the fault.

  static Diagnostic At(const Source& source, size_t offset, Severity severity, std::string message);

  /// "FILE:LINE:COLUMN: message"
  std::string Headline() const;

  /// The headline, the line and a caret.
  std::string Render(const Display& display) const;
};
BOOST_DESCRIBE_STRUCT(Diagnostic, (), (severity, file, line, column, message, excerpt, caret))

/// A file has errors. Its message is the first one's headline.
class InvalidFile : public Error {
 public:
  explicit InvalidFile(std::vector<Diagnostic> diagnostics, Kind kind = kInvalid);
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

/// Gathers a file's faults, so that one pass reports them all.
class Diagnostics {
 public:
  /// Past this many, reading stops on errors and further warnings are dropped.
  static constexpr size_t kMostOfAKind = 200;

  /// Throws InvalidFile when there are too many to go on.
  void Add(Diagnostic diagnostic);

  size_t error_count() const { return error_count_; }
  bool wants_warnings() const { return all_.size() - error_count_ < kMostOfAKind; }

  /// In file order, each once.
  std::vector<Diagnostic> Sorted() const;

  void ThrowIfErrors() const;

 private:
  std::vector<Diagnostic> all_;
  size_t error_count_ = 0;
};

}  // namespace weft::workflow
