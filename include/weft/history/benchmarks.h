#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/engine/engine.h"

/// The numbers that jobs measure. docs/benchmarks.md has the formats and the rules.
namespace weft::history {

enum class Better { kUnknown, kHigher, kLower };
constexpr std::array<std::string_view, 3> NamesOf(Better /*tag*/) { return {"unknown", "higher", "lower"}; }

/// One metric of one model; or, without a model, of all in a suite.
struct SeriesName {
  std::string suite;
  std::string backend;
  std::string model;
  std::string metric;
  std::string unit;
  Better better = Better::kUnknown;
  std::string aggregate;  ///< Without a model: "share", "geomean" or "mean".
};
BOOST_DESCRIBE_STRUCT(SeriesName, (), (suite, backend, model, metric, unit, better, aggregate))

/// Stores a file's records, or none if one is bad, and returns how many series they make. `file` is its path within
/// $WEFT_BENCHMARKS.
int64_t RecordBenchmarks(store::Store& store, const engine::Grant& grant, const std::string& file, std::string text);

/// Where a configuration's results are looked for.
struct BenchmarkScope {
  std::string repo;
  std::string branch;
  store::Configuration configuration;
};

struct MeasuredCommit {
  std::string sha;
  std::string title;
  Time created_at;
  model::JobId job_id = 0;
};
BOOST_DESCRIBE_STRUCT(MeasuredCommit, (), (sha, title, created_at, job_id))

struct Series : SeriesName {
  std::vector<std::optional<double>> values;  ///< For each commit.
  std::vector<size_t> regressions;            ///< Indexes of commits.
};
BOOST_DESCRIBE_STRUCT(Series, (SeriesName), (values, regressions))

struct BenchmarkHistory {
  std::string branch;
  std::vector<MeasuredCommit> commits;  ///< Oldest first.
  std::vector<Series> series;
};
BOOST_DESCRIBE_STRUCT(BenchmarkHistory, (), (branch, commits, series))

/// One model's series; or if `model` is empty, each suite's.
BenchmarkHistory ReadBenchmarkHistory(const store::Reader& reader, const BenchmarkScope& scope, int commits,
                                      const std::string& model);

/// The worst first.
enum class Change { kRegression, kMissing, kChanged, kImprovement, kNew, kSame };
constexpr std::array<std::string_view, 6> NamesOf(Change /*tag*/) {
  return {"regression", "missing", "changed", "improvement", "new", "same"};
}

struct Difference : SeriesName {
  std::optional<double> base;
  std::optional<double> head;
  std::optional<double> change;  ///< head / base - 1
  double noise = 0;              ///< As a share of the larger value.
  Change verdict = Change::kSame;
};
BOOST_DESCRIBE_STRUCT(Difference, (SeriesName), (base, head, change, noise, verdict))

struct Side {
  std::string sha;
  std::string device;
};
BOOST_DESCRIBE_STRUCT(Side, (), (sha, device))

struct BenchmarkComparison {
  std::string benchmark;
  std::string mode;
  std::string dtype;
  Side head;
  std::optional<Side> base;
  int regressions = 0;
  std::vector<Difference> summaries;  ///< Over the models that pass on both sides.
  std::vector<Difference> results;    ///< The worst first.
};
BOOST_DESCRIBE_STRUCT(BenchmarkComparison, (), (benchmark, mode, dtype, head, base, regressions, summaries, results))

/// An empty `head_sha` is the branch's latest commit with results. An empty `base_side.sha` is the branch's last before
/// that, or on another device the head itself. Throws kNotFound for a commit without results.
BenchmarkComparison CompareBenchmarks(const store::Reader& reader, const BenchmarkScope& scope, std::string head_sha,
                                      Side base_side);

}  // namespace weft::history
