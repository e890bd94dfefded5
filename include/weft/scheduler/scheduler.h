#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/scheduler/effects.h"
#include "weft/scheduler/events.h"

namespace weft::scheduler {

struct Options {
  model::JobId first_job_id = 1;
  Duration runner_timeout = std::chrono::seconds(60);

  /// How long a cancelled job may spend on its clean-up steps, unless it sets `cancel-timeout-minutes`.
  Duration cancel_timeout = std::chrono::minutes(5);

  Duration queue_timeout = std::chrono::hours(24);

  /// Skip a job that no runner could take, where a daemon would wait for one to join.
  bool skip_unserved = false;
};

class Machine;

/// Decides which job starts where and when. It reads no clock and touches nothing: the same events at the same times
/// give the same effects. It holds unfinished runs only. Not thread-safe.
class Scheduler {
 public:
  explicit Scheduler(const Options& options);
  ~Scheduler();

  /// Throws kConflict, and changes nothing, for a rerun that cannot be done now. Events that come too late to matter,
  /// or a second time, are harmless.
  Effects Handle(Event event, Time now);

  /// When to send Tick.
  std::optional<Time> NextDeadline() const;

  bool HasRun(model::RunId run) const;

  /// False while a runner of that name has jobs that it got under another token. Such a one must not be let in.
  bool MayJoin(const std::string& runner, const std::string& token) const;

  /// A sentence on why a queued job has not started; empty for any other job.
  std::string WhyWaiting(model::JobId job) const;

  std::vector<model::Runner> Runners() const;

 private:
  std::unique_ptr<Machine> machine_;
};

/// For SavedRun::workflows. REQUIRES: `record.call`.
model::Origin CalledOrigin(const model::JobRecord& record);

}  // namespace weft::scheduler
