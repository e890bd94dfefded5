#pragma once

#include <string>

#include "weft/base/files.h"

namespace weft {

/// An environment variable's value; empty if it is not set.
std::string Getenv(const char* name);

/// Weft's folders under XDG_DATA_HOME and XDG_CACHE_HOME. They may not exist yet.
Path DataHome();
Path CacheHome();

std::string HostName();
std::string UserName();

/// Weft's version, such as "0.1.0".
const char* Version();

}  // namespace weft
