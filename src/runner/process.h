#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "runner/children.h"
#include "weft/base/time.h"

namespace weft::runner {

// What is wanted of running work.
enum class Urge {
  kGo,
  kStop,  // end, with time to tidy up
  kKill,
};

// Thrown by work that was urged to end.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

struct Watch {
  std::function<void(std::string_view)> on_output;  // standard output and error together, as they come
  std::function<Urge()> urge;                       // asked about twenty times a second; may be null
  std::function<void(int signal)> also_signal;      // for work that is no descendant; may be null
  std::function<void(std::string_view)> on_errors;  // if set, standard error comes here
};

struct Exit {
  int code = 0;
  int signal = 0;
  bool interrupted = false;
  Duration cpu{};  // these two count the descendants that it waited for
  int64_t peak_memory_bytes = 0;
  bool out_of_memory = false;  // it failed, and meanwhile the kernel killed some process for want of memory
  Descriptor held_pipe;        // its output, if something that it left behind still has that open

  bool ok() const { return code == 0 && signal == 0; }
  int FatalSignal() const;  // its own, or that which a shell passes on as its exit code; or 0
  std::string Describe() const;
};

// Runs a process to its end. Urged to stop, its whole group gets INT, after 7.5 s TERM and after 2.5 s more KILL.
// Once it has exited, its output is read for at most 5 s more.
Exit RunProcess(const Launch& launch, const Watch& watch);

}  // namespace weft::runner
