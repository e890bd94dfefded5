#include "weft/base/error.h"

#include <cerrno>
#include <system_error>

namespace weft {

Error ErrnoError(const std::string& action) {
  const int code = errno;
  return {code == ENOENT ? Error::kNotFound : Error::kSystem, "{}: {}", action, std::generic_category().message(code)};
}

}  // namespace weft
