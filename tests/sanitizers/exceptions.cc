// Threads share an exception by a count within libstdc++, which TSan cannot see, so it takes the last one's delete for
// a race. The linker sends both ways of letting go of one here, where a lock shows TSan their order.
#include <mutex>

namespace {

std::recursive_mutex letting_go;

}  // namespace

extern "C" {

void __real___cxa_end_catch();
void __wrap___cxa_end_catch() {
  const std::lock_guard lock(letting_go);
  __real___cxa_end_catch();
}

void __real__ZNSt15__exception_ptr13exception_ptr10_M_releaseEv(void* self);
void __wrap__ZNSt15__exception_ptr13exception_ptr10_M_releaseEv(void* self) {
  const std::lock_guard lock(letting_go);
  __real__ZNSt15__exception_ptr13exception_ptr10_M_releaseEv(self);
}

}  // extern "C"
