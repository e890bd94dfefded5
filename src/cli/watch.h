#pragma once

#include <string>

#include "cli/connection.h"
#include "weft/model/run.h"

namespace weft::cli {

struct WatchOptions {
  bool json = false;
  bool verbose = false;

  // The run is this process's own: it has to end before the process does, and it may have skipped legs for want of
  // a runner.
  bool local = false;

  // What another command needs to find this run, such as " --local".
  std::string target_flags;
};

// Shows the run's progress until it ends, and then its outcome. Ctrl-C cancels it. Returns the exit status.
int WatchRun(Connection& daemon, model::RunId run, const WatchOptions& options);

// Hands on the part of a job's log that `query` picks, in whole lines, and returns where to go on from.
struct LogPosition {
  int64_t line = 0;
  bool ended = false;
};
LogPosition StreamLog(Connection& daemon, model::JobId job, const net::Fields& query,
                      const std::function<void(std::string_view)>& lines);

// Repeats a request while the daemon is out of reach, for up to a quarter of an hour. `tell` gets a line about that.
void ThroughOutages(const std::function<void()>& request, const std::function<void(std::string_view)>& tell);

}  // namespace weft::cli
