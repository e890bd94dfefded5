#pragma once

#include "runner/job.h"

// What a job's steps have left in its folders. REQUIRES: they have all ended.
namespace weft::runner {

model::TestResults ReadTestResults(Job& job);

// Sends the daemon each file in $WEFT_BENCHMARKS. Throws for the first that it refuses, after trying all.
void SendBenchmarks(Job& job);

}  // namespace weft::runner
