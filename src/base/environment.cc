#include "weft/base/environment.h"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>

#include "weft/base/error.h"

namespace weft {
namespace {

Path XdgFolder(const char* variable, const char* below_home) {
  if (const Path chosen = Getenv(variable); chosen.is_absolute()) return chosen / "weft";
  Path home = Getenv("HOME");
  if (const passwd* user = home.empty() ? getpwuid(getuid()) : nullptr) home = user->pw_dir;
  if (home.empty()) throw Error(Error::kInvalid, "this user has no home folder: set HOME or {}", variable);
  return home / below_home / "weft";
}

}  // namespace

std::string Getenv(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Path DataHome() { return XdgFolder("XDG_DATA_HOME", ".local/share"); }
Path CacheHome() { return XdgFolder("XDG_CACHE_HOME", ".cache"); }

std::string HostName() {
  utsname machine{};
  uname(&machine);
  return machine.nodename;
}

std::string UserName() {
  const passwd* user = getpwuid(getuid());
  return user != nullptr ? user->pw_name : std::to_string(getuid());
}

const char* Version() { return WEFT_VERSION; }

}  // namespace weft
