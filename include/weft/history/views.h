#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/store/store.h"

/// How jobs and pools have fared over time. docs/api.md explains the fields.
namespace weft::history {

struct Column {
  std::string identity;
  std::string name;
  std::string workflow;
  std::string key;
};
BOOST_DESCRIBE_STRUCT(Column, (), (identity, name, workflow, key))

struct GridRow {
  std::string sha;
  std::string title;
  Time created_at;
  std::vector<model::RunId> runs;
  bool imported = false;           ///< All its runs are.
  std::string states;              ///< A State for each column.
  std::vector<model::JobId> jobs;  ///< The attempt behind each, or 0.
};
BOOST_DESCRIBE_STRUCT(GridRow, (), (sha, title, created_at, runs, imported, states, jobs))

struct Grid {
  std::string branch;
  bool more = false;
  std::vector<model::Incident> incidents;
  std::vector<Column> columns;
  std::vector<GridRow> commits;  ///< Newest first.
};
BOOST_DESCRIBE_STRUCT(Grid, (), (branch, more, incidents, columns, commits))

Grid ReadGrid(store::Store& store, const store::Branch& branch, store::Window window);

struct Slowdown {
  std::string sha;
  std::string title;
  model::JobId job_id = 0;
  Duration before_ms{};
  Duration after_ms{};
};
BOOST_DESCRIBE_STRUCT(Slowdown, (), (sha, title, job_id, before_ms, after_ms))

struct Point {
  std::string sha;
  std::string title;
  Time created_at;
  model::JobId job_id = 0;
  model::Conclusion conclusion = model::Conclusion::kSuccess;
  Duration duration_ms{};
  Duration queued_ms{};
};
BOOST_DESCRIBE_STRUCT(Point, (), (sha, title, created_at, job_id, conclusion, duration_ms, queued_ms))

/// Of the attempts that passed, failed or timed out. Durations are of those that passed.
struct Trend : Column {
  int attempts = 0;
  std::optional<double> pass_rate;
  std::optional<Duration> median_ms;
  std::optional<Duration> latest_ms;
  std::optional<Duration> median_queued_ms;
  std::optional<Slowdown> slowdown;
  std::vector<Point> points;  ///< Oldest first, and only where one leg is asked for.
};
BOOST_DESCRIBE_STRUCT(Trend, (Column), (attempts, pass_rate, median_ms, latest_ms, median_queued_ms, slowdown, points))

struct Trends {
  std::string branch;
  int commits = 0;
  std::vector<Trend> jobs;
};
BOOST_DESCRIBE_STRUCT(Trends, (), (branch, commits, jobs))

/// Of every leg, or of the one with that identity.
Trends ReadTrends(store::Store& store, const store::Branch& branch, int commits, const std::string& identity = "");

/// The jobs that asked for the same labels.
struct PoolUse {
  std::vector<std::string> labels;
  int jobs = 0;
  Duration busy_ms{};
  int slots = 0;  ///< Of the online runners that have those labels.
  std::optional<double> use;
  Duration median_queued_ms{};
  Duration p90_queued_ms{};
  std::vector<double> busy_slots;                  ///< The mean in each bucket.
  std::vector<std::optional<Duration>> queued_ms;  ///< The median of the jobs that started in each.
};
BOOST_DESCRIBE_STRUCT(PoolUse, (),
                      (labels, jobs, busy_ms, slots, use, median_queued_ms, p90_queued_ms, busy_slots, queued_ms))

struct PoolUses {
  Time from;
  Duration bucket_ms{};
  std::vector<PoolUse> pools;  ///< The busiest first.
};
BOOST_DESCRIBE_STRUCT(PoolUses, (), (from, bucket_ms, pools))

/// `repo` may be empty, for all.
PoolUses ReadPoolUses(store::Store& store, const std::string& repo, int days,
                      const std::vector<model::Runner>& runners);

}  // namespace weft::history
