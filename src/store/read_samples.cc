// What earlier runs say of later ones.
#include "store/sqlite.h"
#include "weft/store/reader.h"

namespace weft::store {

std::vector<model::Sample> Reader::Samples(const std::optional<std::string>& repo, const std::string& path) const {
  constexpr int kRunsWithSamples = 5, kRunsSearched = 50;
  constexpr size_t kEnoughSamples = 20'000;
  std::vector<model::Sample> samples;
  int runs = 0;
  for (const model::RunId run :
       connection()
           .Query("SELECT id FROM runs WHERE repo IS ? AND path = ? ORDER BY created_at DESC, id DESC LIMIT ?", repo,
                  path, kRunsSearched)
           .All<model::RunId>()) {
    std::vector<model::Sample> more =
        connection()
            .Query(
                "SELECT identity, labels, completed_at - started_at FROM jobs "
                "WHERE run_id = ? AND call = 0 AND latest = 1 AND conclusion = 'success' AND started_at NOT NULL",
                run)
            .All<model::Sample>();
    std::ranges::move(more, std::back_inserter(samples));
    if ((!more.empty() && ++runs == kRunsWithSamples) || samples.size() >= kEnoughSamples) break;
  }
  return samples;
}

std::vector<RunnerRecord> Reader::RunnersWithSecondOpinions(Time since) const {
  constexpr int kRecentJobs = 20'000;
  std::vector<RunnerRecord> records =
      connection()
          .Query(
              "SELECT runner_name, count(*), 0 FROM jobs AS failed INDEXED BY replaced_jobs "
              "WHERE latest = 0 AND completed_at >= ? AND id > ? AND conclusion IN ('failure', 'timed_out') AND EXISTS "
              "(SELECT 1 FROM jobs "
              "WHERE run_id = failed.run_id AND call = 0 AND latest = 1 AND place = failed.place AND identity = "
              "failed.identity "
              "AND conclusion = 'success' AND runner_name != failed.runner_name) GROUP BY runner_name",
              since, LastJobId() - kRecentJobs)
          .All<RunnerRecord>();
  if (records.empty()) return records;
  Statement totals = connection().Query(
      "SELECT runner_name, count(*) FROM jobs WHERE id > ? AND completed_at >= ? AND runner_name NOT NULL GROUP BY "
      "runner_name",
      LastJobId() - kRecentJobs, since);
  for (std::string name; totals.Step();) {
    totals.Read(name);
    if (const auto record = std::ranges::find(records, name, &RunnerRecord::name); record != records.end())
      totals.Read(record->jobs);
  }
  return records;
}

std::vector<std::string> Reader::DrainedRunners() const {
  return connection().Query("SELECT name FROM drained_runners").All<std::string>();
}

}  // namespace weft::store
