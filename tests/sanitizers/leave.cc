// The program leaves by _Exit, which skips the check for leaks. With ASan, the linker sends those calls here.
#include <sanitizer/lsan_interface.h>
#include <unistd.h>

extern "C" [[noreturn]] void __wrap__Exit(int status) {
  __lsan_do_leak_check();
  _exit(status);
}
