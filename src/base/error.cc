#include "weft/base/error.h"

#include <cerrno>
#include <system_error>

namespace weft {

Error ErrnoError(const std::string& action) {
  const int code = errno;
  const bool full = code == ENOSPC || code == EDQUOT;
  const Error::Kind kind = code == ENOENT ? Error::kNotFound : full ? Error::kFull : Error::kSystem;
  return {kind, "{}: {}", action, std::generic_category().message(code)};
}

}  // namespace weft
