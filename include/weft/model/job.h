#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "weft/base/json.h"

/// The records that every module shares. A member's name is its name in the API and in the database.
namespace weft::model {

using RunId = int64_t;
using JobId = int64_t;

enum class Status { kQueued, kInProgress, kCompleted };
constexpr std::array<std::string_view, 3> NamesOf(Status /*tag*/) { return {"queued", "in_progress", "completed"}; }

enum class Conclusion { kSuccess, kFailure, kCancelled, kSkipped, kTimedOut };
constexpr std::array<std::string_view, 5> NamesOf(Conclusion /*tag*/) {
  return {"success", "failure", "cancelled", "skipped", "timed_out"};
}

inline bool IsFailure(std::optional<Conclusion> conclusion) {
  return conclusion == Conclusion::kFailure || conclusion == Conclusion::kTimedOut;
}

struct Step {
  int number = 0;  ///< From 1.
  std::string name;
  Status status = Status::kQueued;
  std::optional<Conclusion> conclusion;
  std::optional<Time> started_at;
  std::optional<Time> completed_at;
  int64_t first_line = 0;  ///< Its part of the job's log, counted from 0: from this line, and up to but not `end_line`.
  int64_t end_line = 0;

  /// Of the processes that it ran on the runner itself. The memory is that of the largest.
  std::optional<Duration> cpu_ms;
  std::optional<int64_t> peak_memory_bytes;
  std::optional<std::string> signal;  ///< What killed it, such as "SIGSEGV".
  bool out_of_memory = false;         ///< It failed, and meanwhile the kernel killed a process for want of memory.
};
BOOST_DESCRIBE_STRUCT(Step, (),
                      (number, name, status, conclusion, started_at, completed_at, first_line, end_line, cpu_ms,
                       peak_memory_bytes, signal, out_of_memory))

/// One attempt at one leg. A job that still waits for its `needs`, or was skipped, stands for all its legs.
struct Job {
  JobId id = 0;
  RunId run_id = 0;
  std::string name;
  std::string key;       ///< Its id in the workflow file.
  std::string path;      ///< That file's name, which for a called workflow's job is not the run's.
  std::string identity;  ///< The same for this leg on every commit: path, job id and matrix, through each caller.
  Json matrix = Json::object();
  std::vector<std::string> labels;
  Status status = Status::kQueued;
  std::optional<Conclusion> conclusion;
  std::string reason;  ///< Why it waits, or why it ended without its steps deciding.
  bool continue_on_error = false;
  int run_attempt = 1;
  std::optional<std::string> runner_name;
  std::vector<std::string> gpus;    ///< The devices that it was given there.
  std::optional<JobId> waited_for;  ///< The last to end of the jobs that it needs.
  Time created_at;
  std::optional<Time> ready_at;  ///< When its `needs` were met.
  std::optional<Time> started_at;
  std::optional<Time> completed_at;

  /// These two are the runner's to report; the scheduler leaves them alone.
  std::vector<Step> steps;
  int64_t log_lines = 0;
};
BOOST_DESCRIBE_STRUCT(Job, (),
                      (id, run_id, name, key, path, identity, matrix, labels, status, conclusion, reason,
                       continue_on_error, run_attempt, runner_name, gpus, waited_for, created_at, ready_at, started_at,
                       completed_at, steps, log_lines))

/// The parts of a `reason` that a verdict depends on.
constexpr std::string_view kByFailFast = "Cancelled by 'fail-fast'", kByCondition = "Its 'if' is false.",
                           kAfterSkip = "which was skipped.";

/// Copies the ids, and what changes as the scheduler moves a job on.
void CopyProgress(const Job& from, Job& to);

/// A job, and what it takes to rebuild an unfinished run from it.
struct JobRecord {
  Job job;
  std::string place;   ///< In its run. Places sort in file order, with legs in matrix order.
  bool latest = true;  ///< False once a rerun has replaced it.
  bool call = false;   ///< It calls a workflow. Users see that workflow's jobs in its stead.
  std::string plan;    ///< These two are the scheduler's own.
  std::string state;
  std::string runner_token;  ///< The name of the token of the runner that was given it.
};

/// How long a leg took when it last passed.
struct Sample {
  std::string identity;
  std::string labels;  ///< As JSON, since few are ever read.
  Duration duration{};
};
BOOST_DESCRIBE_STRUCT(Sample, (), (identity, labels, duration))

/// What a step said with ::error::, ::warning:: or ::notice::, or what a problem matcher found.
struct Annotation {
  std::string annotation_level;  ///< "failure", "warning" or "notice"
  std::string message;
  std::string title;
  std::string path;
  std::optional<int> start_line;
  std::optional<int> end_line;
  std::optional<int> start_column;
  std::optional<int> end_column;
  int step = 0;
};
BOOST_DESCRIBE_STRUCT(Annotation, (),
                      (annotation_level, message, title, path, start_line, end_line, start_column, end_column, step))

struct TestCase {
  std::string name;
  std::string outcome;  ///< "passed", "failed" or "skipped"
  Duration duration_ms{};
  std::string message;
};
BOOST_DESCRIBE_STRUCT(TestCase, (), (name, outcome, duration_ms, message))

/// What a job's JUnit files say.
struct TestResults {
  int passed = 0;
  int failed = 0;
  int skipped = 0;
  std::vector<TestCase> cases;  ///< The first failures, and then the slowest of the others.

  bool empty() const { return passed + failed + skipped == 0; }
};
BOOST_DESCRIBE_STRUCT(TestResults, (), (passed, failed, skipped, cases))

}  // namespace weft::model
