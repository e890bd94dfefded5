// A configuration's results over commits, and on two side by side.
#include <algorithm>

#include "history/snapshots.h"
#include "weft/insight/series.h"

namespace weft::history {
namespace {

constexpr int kCommitsForNoise = 30;

std::optional<double> IfNumber(double value) { return std::isnan(value) ? std::nullopt : std::optional(value); }

template <typename ValueIn>
double NoiseOver(const std::vector<Snapshot>& snapshots, const ValueIn& value_in) {
  std::vector<double> values;
  for (const Snapshot& snapshot : snapshots) {
    if (const double value = value_in(snapshot); !std::isnan(value)) values.push_back(value);
  }
  return insight::NoiseOf(values);
}

Change Judge(Better better, double base, double head, double noise) {
  if (std::isnan(base) || std::isnan(head)) return std::isnan(base) ? Change::kNew : Change::kMissing;
  if (insight::Gap(base, head) <= noise) return Change::kSame;
  if (better == Better::kUnknown) return Change::kChanged;
  return (head > base) == (better == Better::kHigher) ? Change::kImprovement : Change::kRegression;
}

template <typename ValueIn>
Series SeriesOf(const SeriesName& name, const std::vector<Snapshot>& snapshots, const ValueIn& value_in) {
  Series series{name};
  std::vector<double> known;
  for (const Snapshot& snapshot : snapshots) {
    if (series.values.emplace_back(IfNumber(value_in(snapshot)))) known.push_back(*series.values.back());
  }
  const double noise = insight::NoiseOf(known);
  auto next = known.begin();
  for (size_t i = 0; i < snapshots.size(); ++i) {
    if (!series.values[i] || next++ == known.begin()) continue;
    const auto is_worse_than = [&](double base) {
      return Judge(name.better, base, next[-1], noise) == Change::kRegression;
    };
    // Coming back from one lucky run is none.
    const std::vector<double> recent(next - std::min<ptrdiff_t>(next - known.begin(), 4), next - 1);
    if (is_worse_than(recent.back()) && is_worse_than(insight::Median(recent))) series.regressions.push_back(i);
  }
  return series;
}

Difference DifferenceOf(const SeriesName& name, double base, double head, double noise) {
  return {name,           IfNumber(base),
          IfNumber(head), base != 0 ? IfNumber((head - base) / std::abs(base)) : std::nullopt,
          noise,          Judge(name.better, base, head, noise)};
}

Snapshot ReadSide(Snapshots& snapshots, store::Configuration configuration, const Side& side) {
  configuration.device = side.device;
  Snapshot snapshot = snapshots.Read(configuration, side.sha);
  if (!snapshot.readings.empty()) return snapshot;
  throw Error(Error::kNotFound, "commit {:.12} has no results of {} on {}", side.sha, configuration.benchmark,
              side.device);
}

}  // namespace

BenchmarkHistory ReadBenchmarkHistory(const store::Reader& reader, const BenchmarkScope& scope, int commits,
                                      const std::string& model) {
  Snapshots snapshots(reader, scope.repo);
  const std::vector<Snapshot> read = snapshots.ReadBranch(scope, Time::max(), commits);
  BenchmarkHistory history{scope.branch};
  for (const Snapshot& snapshot : read) history.commits.push_back(snapshot.commit);
  for (const Group& group : snapshots.Groups()) {
    if (model.empty())
      history.series.push_back(
          SeriesOf(group.name, read, [&](const Snapshot& one) { return snapshots.Aggregate(group, one); }));
    for (const size_t series : group.members) {
      if (snapshots.names()[series].model != model) continue;
      history.series.push_back(
          SeriesOf(snapshots.names()[series], read, [&](const Snapshot& one) { return one.At(series); }));
    }
  }
  return history;
}

BenchmarkComparison CompareBenchmarks(const store::Reader& reader, const BenchmarkScope& scope, std::string head_sha,
                                      Side base_side) {
  const store::Configuration& configuration = scope.configuration;
  if (head_sha.empty()) {
    const std::vector<Snapshot> latest = Snapshots(reader, scope.repo).ReadBranch(scope, Time::max(), 2);
    if (latest.empty())
      throw Error(Error::kNotFound, "'{}' has no results of {} on {}", scope.branch, configuration.benchmark,
                  configuration.device);
    head_sha = latest.back().commit.sha;
  }
  BenchmarkComparison comparison{
      configuration.benchmark, configuration.mode, configuration.dtype, {head_sha, configuration.device}};
  Snapshots snapshots(reader, scope.repo);
  const Snapshot head = ReadSide(snapshots, configuration, comparison.head);
  if (base_side.device.empty()) base_side.device = configuration.device;
  if (base_side.sha.empty() && base_side.device != configuration.device) base_side.sha = head_sha;
  Snapshot base = base_side.sha.empty() ? Snapshot() : ReadSide(snapshots, configuration, base_side);

  BenchmarkScope of_base = scope;
  of_base.configuration.device = base_side.device;
  std::vector<Snapshot> past =
      snapshots.ReadBranch(of_base, (base_side.sha.empty() ? head : base).commit.created_at, kCommitsForNoise + 1);
  if (base_side.device == configuration.device)
    std::erase_if(past, [&](const Snapshot& one) { return one.commit.sha == head_sha; });
  if (base_side.sha.empty() && !past.empty()) base = past.back();
  if (!base.readings.empty()) comparison.base = {base.commit.sha, base_side.device};

  for (const Group& group : snapshots.Groups()) {
    // If no model counts on both sides, what each has alone tells which is missing.
    const bool paired = !std::isnan(snapshots.Aggregate(group, head, &base));
    const double before = snapshots.Aggregate(group, base, paired ? &head : nullptr),
                 after = snapshots.Aggregate(group, head, paired ? &base : nullptr);
    if (!std::isnan(before) || !std::isnan(after)) {
      Difference& summary = comparison.summaries.emplace_back(
          DifferenceOf(group.name, before, after,
                       NoiseOver(past, [&](const Snapshot& one) { return snapshots.Aggregate(group, one); })));
      if (!paired && summary.base && summary.head) summary.verdict = Change::kChanged;
    }
    for (const size_t series : group.members) {
      if (std::isnan(base.At(series)) && std::isnan(head.At(series))) continue;
      double noise = NoiseOver(past, [&](const Snapshot& one) { return one.At(series); });
      if (!std::isnan(base.At(series) + head.At(series)))
        noise = std::max(noise, 4 * std::hypot(base.readings[series].error, head.readings[series].error));
      comparison.results.push_back(DifferenceOf(snapshots.names()[series], base.At(series), head.At(series), noise));
    }
  }
  std::ranges::stable_sort(comparison.results, {}, [](const Difference& one) {
    return std::pair(one.verdict, -insight::Gap(one.base.value_or(0), one.head.value_or(0)));
  });
  for (const auto* rows : {&comparison.summaries, &comparison.results})
    comparison.regressions += static_cast<int>(std::ranges::count(*rows, Change::kRegression, &Difference::verdict));
  return comparison;
}

}  // namespace weft::history
