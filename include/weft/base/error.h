#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace weft {

/// The exception that Weft throws. Its message is a sentence for a user: it names the place and the cause.
class Error : public std::runtime_error {
 public:
  /// Decides the HTTP status, and whether trying again can help.
  enum Kind {
    kInvalid,      ///< The input is wrong.
    kNotFound,     ///< The input names something that does not exist.
    kConflict,     ///< The input is right, but not in the present state.
    kTooLarge,     ///< The input is past a limit.
    kDenied,       ///< The credentials do not allow it.
    kUnavailable,  ///< Another machine did not answer. It may later.
    kSystem,       ///< This machine refused: a missing permission, a failing disk.
    kFull,         ///< A disk is full. It may not be later.
  };

  template <typename... Args>
  Error(Kind kind, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// "ACTION: " and the text of `errno`, as in "cannot read a.yml: No such file or directory".
Error ErrnoError(const std::string& action);

}  // namespace weft
