#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/scheduler/effects.h"
#include "weft/scheduler/events.h"

namespace weft::scheduler {

/// Runners that the settings group under a name.
struct NamedPool {
  std::string name;
  std::vector<std::string> labels;   ///< Its runners offer these, and its name.
  std::vector<std::string> runners;  ///< Globs of their names, the preferred first. Empty: those that have the labels.
  std::string fallback;              ///< A pool whose runners may take a job that has waited for this one...
  Duration fallback_after{};         ///< ...for so long.
  bool preemptible = false;          ///< A job that loses its runner here runs again.

  /// If runners can be started for it: what they will offer, and for how long.
  std::optional<RunnerJoined> recruit;
  std::optional<Duration> recruit_lasts;
};

/// Ready jobs that are alike, and that a new runner could take.
struct Shortage {
  size_t jobs = 0;

  /// The pools that fit them, the best first, each with how many of them one runner takes at once.
  std::vector<std::pair<std::string, int>> pools;
  bool fallen_back = false;  ///< They have waited out what their own pool has coming.
};

struct Options {
  model::JobId first_job_id = 1;
  Duration runner_timeout = std::chrono::seconds(60);

  /// How long a cancelled job may spend on its clean-up steps, unless it sets `cancel-timeout-minutes`.
  Duration cancel_timeout = std::chrono::minutes(5);

  Duration queue_timeout = std::chrono::hours(24);

  /// A run that gets no slot gains a point of priority in this time.
  Duration ageing = std::chrono::minutes(10);

  std::vector<NamedPool> pools;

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
  bool HasJobsOn(const std::string& runner) const;

  /// Leaves that many ids to jobs that ran elsewhere, and returns the first.
  model::JobId ReserveJobIds(int64_t count);

  /// False while a runner of that name has jobs that it got under another token. Such a one must not be let in.
  bool MayJoin(const std::string& runner, const std::string& token) const;

  /// A sentence on why a queued job has not started; empty for any other job.
  std::string WhyWaiting(model::JobId job) const;

  /// When an unfinished job or run is likely to end. Nothing without recorded times, or while that hangs on a
  /// runner that is not there or on a concurrency group.
  std::optional<Time> ExpectedEndOfJob(model::JobId job, Time now);
  std::optional<Time> ExpectedEndOfRun(model::RunId run, Time now);

  std::vector<model::Runner> Runners() const;

  std::vector<Shortage> Shortages() const;

  /// A sentence on how the pool's runners are coming along, for the jobs that wait for them.
  void SetPoolNews(const std::string& pool, std::string news);

 private:
  std::unique_ptr<Machine> machine_;
};

/// For SavedRun::workflows: the workflow that the job calls, if it has been fetched.
std::optional<model::Origin> CalledOrigin(const model::JobRecord& record);

expr::Value OutputsOf(const model::JobRecord& record);

/// What a job was, or would be, given to run. Throws kConflict if that is not known yet.
Assign AssignmentOf(SavedRun saved, model::JobId job);

}  // namespace weft::scheduler
