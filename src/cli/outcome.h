#pragma once

#include "cli/watch.h"

namespace weft::cli {

// Prints what became of a run that has ended: the last lines of what failed, where the time went, and a verdict.
// Returns the exit status.
int ReportOutcome(Connection& daemon, model::RunId id, const WatchOptions& options);

// The run, with its `jobs`.
Json RunWithJobs(Connection& daemon, model::RunId id);

}  // namespace weft::cli
