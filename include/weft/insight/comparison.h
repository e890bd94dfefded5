#pragma once

#include <string>
#include <vector>

#include "weft/base/table.h"
#include "weft/model/run.h"

namespace weft::insight {

/// A job, or a step over all legs of a job, in two runs.
struct Change {
  std::string job;  ///< A leg's name; for a step, its job's id in the file.
  std::string step;
  int legs = 0;
  Duration before_ms{};
  Duration after_ms{};
};
BOOST_DESCRIBE_STRUCT(Change, (), (job, step, legs, before_ms, after_ms))

/// Just the legs that passed in both runs count. Lists have what got slowest first.
struct Comparison {
  Change wall;
  Change total;
  std::vector<Change> jobs;
  std::vector<Change> steps;
  std::vector<std::string> left_out;  ///< The names of all other legs that ran.
};
BOOST_DESCRIBE_STRUCT(Comparison, (), (wall, total, jobs, steps, left_out))

struct RunWithJobs {
  model::Run run;
  std::vector<model::Job> jobs;
};

Comparison CompareRuns(const RunWithJobs& before, const RunWithJobs& after, Time now);
std::string ComparisonText(const Comparison& comparison, const Display& display);

}  // namespace weft::insight
