#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/base/files.h"
#include "weft/net/http.h"
#include "weft/net/loop.h"
#include "weft/protocol/messages.h"
#include "weft/runner/machine.h"
#include "weft/runner/settings.h"

namespace weft::runner {

struct Options {
  net::Endpoint daemon;
  std::string name;
  std::vector<std::string> labels;  ///< MachineLabels are added.
  int slots = 1;
  Machine machine;
  Path work;
  Settings settings;

  /// A job that asks for ubuntu-* expects a throwaway machine. This gives it a private HOME and no way to gain
  /// privileges.
  bool confine_hosted_jobs = false;

  /// Each job sees the system's folders, its own workspace and its own GPUs, and nothing else.
  bool sandbox = false;

  /// Files and folders that jobs must not read.
  std::vector<Path> hidden;

  bool short_lived = false;     ///< Only its first slot is started before there is a job for it.
  bool ephemeral = false;       ///< It drains once it has been given a job. REQUIRES: one slot.
  bool disposable = false;      ///< It will not be back under this name.
  std::optional<Time> ends_at;  ///< It gets no job that is expected to last beyond this.

  std::function<void()> on_joined;

  /// It has stopped for good: because it was asked to, or with the error that trying again cannot cure.
  std::function<void(std::optional<Error>)> on_stopped;
};

/// Dials the daemon, and runs the jobs that it is given in its slots' processes. Jobs go on while the daemon is out
/// of reach, and what they report is kept until the daemon has stored it. It belongs to the loop's thread.
///
/// It makes this process a subreaper, and takes any child that is not one of its slots for a job's leftover.
class Runner {
 public:
  /// Throws kConflict if another runner has the work folder, and kSystem if jobs cannot be enclosed as asked.
  Runner(net::Loop& loop, Options options);
  ~Runner();

  /// Takes no more jobs, and stops when those it has are done and reported.
  void Drain();

  /// Kills its jobs, which fail with that reason, and stops.
  void Abort();

  size_t job_count() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

struct Reproduced {
  protocol::Finish finish;
  Path workspace;
};

/// Runs one job in this process, which becomes a subreaper, and leaves its workspace. It gives `show` the log as that
/// grows. `impatience` is asked now and then: 1 cancels the job, and more kills it.
Reproduced Reproduce(const Options& options, protocol::Assignment assignment,
                     const std::function<void(std::string_view)>& show, const std::function<int()>& impatience);

/// A runner starts each slot as `weft SLOT_COMMAND`, which must call RunSlot and exit.
constexpr std::string_view kSlotCommand = "__slot";
void RunSlot();

}  // namespace weft::runner
