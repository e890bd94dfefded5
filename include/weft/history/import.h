#pragma once

#include <functional>
#include <mutex>
#include <string>

#include "weft/engine/engine.h"
#include "weft/simulation/recording.h"

/// Runs that took place on GitHub.
namespace weft::history {

struct ImportResult {
  int64_t runs = 0;  ///< That got new jobs.
  int64_t jobs = 0;
  int64_t matched_jobs = 0;  ///< Of those: legs of the repository's workflows, which share their history with Weft's.
  int64_t known_jobs = 0;    ///< That had been imported before.
  int64_t unfinished_runs = 0;
};
BOOST_DESCRIBE_STRUCT(ImportResult, (), (runs, jobs, matched_jobs, known_jobs, unfinished_runs))

/// Thread-safe. Repositories are named as they were registered.
class Importer {
 public:
  explicit Importer(engine::Engine& engine) : engine_(engine) {}

  /// Checks the whole file before it stores anything, and then stores whole runs. Faults call the file `name`.
  ImportResult Import(const std::string& repo, const Path& path, const std::string& name);

  /// The latest attempt of GitHub's run that has been imported; 0 if none has.
  int AttemptsOf(const std::string& repo, int64_t github_run) const;

  /// Hears of each commit, on any thread.
  std::function<void()> on_change = [] {};

 private:
  engine::Engine& engine_;
  std::mutex mutex_;
};

/// Each set of labels is a pool with as many slots as it used at once. Throws kConflict unless the repository's
/// workflow gives the jobs that ran.
simulation::Recording RecordImportedRun(engine::Engine& engine, const model::Run& run);

}  // namespace weft::history
