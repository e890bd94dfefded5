#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/base/table.h"
#include "weft/model/run.h"

namespace weft::insight {

struct JobTiming {
  model::JobId id = 0;
  std::string name;
  Duration duration_ms{};
  Duration queued_ms{};  ///< From when its needs were met.
  std::optional<model::Conclusion> conclusion;
  std::optional<std::string> runner_name;
  std::optional<Duration> start_ms;  ///< From the submission.
};
BOOST_DESCRIBE_STRUCT(JobTiming, (), (id, name, duration_ms, queued_ms, conclusion, runner_name, start_ms))

/// The legs of one job that share a value of one axis. Only legs that ran to their own end count.
struct AxisTiming {
  std::string key;
  std::string axis;
  std::string value;
  int count = 0;
  Duration mean_ms{};
};
BOOST_DESCRIBE_STRUCT(AxisTiming, (), (key, axis, value, count, mean_ms))

/// One step of one job, over all its legs.
struct StepTiming {
  std::string key;
  int number = 0;
  std::string name;
  int count = 0;
  Duration total_ms{};
  Duration max_ms{};
  std::optional<Duration> cpu_ms;  ///< In all.
  std::optional<int64_t> peak_memory_bytes;
};
BOOST_DESCRIBE_STRUCT(StepTiming, (), (key, number, name, count, total_ms, max_ms, cpu_ms, peak_memory_bytes))

/// What `needs-leg` would have made of a run. Both times are simulated, on the slots that it used.
struct Advice {
  Duration wall_ms{};
  Duration paired_wall_ms{};
  std::string policy;  ///< The lines to add.
};
BOOST_DESCRIBE_STRUCT(Advice, (), (wall_ms, paired_wall_ms, policy))

/// Where a run's time went.
struct Timing {
  Duration total_ms{};
  Duration wall_ms{};
  std::vector<model::JobId> critical_path;  ///< The job that ended last, after the chain of needs that held it up.
  std::vector<JobTiming> jobs;
  std::vector<AxisTiming> axes;
  std::vector<StepTiming> slowest_steps;
  std::optional<Advice> advice;  ///< Not MeasureRun's to give.
};
BOOST_DESCRIBE_STRUCT(Timing, (), (total_ms, wall_ms, critical_path, jobs, axes, slowest_steps, advice))

/// What has not ended is counted up to `now`.
Timing MeasureRun(const model::Run& run, const std::vector<model::Job>& jobs, Time now);

/// `most_jobs` keeps just that many of the longest in the table of jobs.
std::string TimingText(const Timing& timing, const Display& display, std::optional<size_t> most_jobs = std::nullopt);
std::string TimingMarkdown(const Timing& timing);

/// A row for each job, with times in seconds.
std::string TimingCsv(const Timing& timing);

/// How a conclusion is shown wherever there is colour.
Colour ColourOf(std::optional<model::Conclusion> conclusion);

}  // namespace weft::insight
