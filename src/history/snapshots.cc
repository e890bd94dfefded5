#include "history/snapshots.h"

#include <algorithm>

#include <boost/json/parse.hpp>

#include "history/json_file.h"

namespace weft::history {
namespace {

// PyTorch's dashboard takes the plain mean of two. Others differ by orders of magnitude from model to model.
const char* AggregateFor(const SeriesName& name) {
  if (name.metric == kPassRate) return "share";
  const bool plain = name.metric == "compilation_latency" || name.metric == "compression_ratio" ||
                     name.better == Better::kUnknown || name.metric.ends_with("breaks");
  return plain ? "mean" : "geomean";
}

}  // namespace

size_t Snapshots::Number(SeriesName name) {
  const std::string of_model = fmt::format("{}\n{}\n{}", name.suite, name.backend, name.model);
  const auto [known, added] =
      numbers_.try_emplace(fmt::format("{}\n{}\n{}", of_model, name.metric, name.unit), names_.size());
  if (!added) return known->second;
  Model& model = models_[of_model];
  if (name.metric == kPassRate) model.pass = known->second;
  if (name.metric == "speedup") model.speedup = known->second;
  model_of_.push_back(&model);
  names_.push_back(std::move(name));
  return known->second;
}

Snapshot Snapshots::Read(const store::Configuration& configuration, const std::string& sha) {
  std::vector<store::Measurement> parts = reader_.Measurements(repo_, configuration, sha);
  // Whoever may submit can make an ad hoc run say anything of a commit.
  const auto is_ad_hoc = [](const store::Measurement& part) { return part.branch.empty(); };
  if (!std::ranges::all_of(parts, is_ad_hoc)) std::erase_if(parts, is_ad_hoc);
  Snapshot snapshot;
  std::map<size_t, std::vector<double>> repeated;  // by several jobs
  for (const store::Measurement& part : parts) {
    snapshot.commit = {sha, part.title, part.created_at, part.job_id};
    const auto [layout, added] = layouts_.try_emplace(part.packed.layout);
    const boost::json::value names =
        added ? boost::json::parse(reader_.LayoutNames(layout->first)) : boost::json::array();
    for (const boost::json::value& name : names.as_array()) {
      layout->second.push_back(
          Number({TextIn(&name, "suite"), TextIn(&name, "backend"), TextIn(&name, "model"), TextIn(&name, "metric"),
                  TextIn(&name, "unit"), FromName<Better>(TextIn(&name, "better"))}));
    }
    snapshot.readings.resize(names_.size(), {NAN});
    const std::vector<Reading> readings = part.packed.Unpack<Reading>();
    for (size_t i = 0; i < readings.size(); ++i) {
      const size_t series = layout->second.at(i);
      if (std::isnan(snapshot.At(series))) {
        snapshot.readings[series] = readings[i];
      } else {
        repeated.try_emplace(series, 1, snapshot.At(series)).first->second.push_back(readings[i].value);
      }
    }
  }
  for (const auto& [series, values] : repeated)
    snapshot.readings[series] =
        names_[series].metric == kPassRate ? Reading{std::ranges::min(values)} : ReadingOf(values);
  // PyTorch's harness writes a speed-up of 0 for a model that it could not time.
  for (const auto& [name, model] : models_) {
    if (snapshot.At(model.speedup) == 0 && snapshot.At(model.pass) == 1) snapshot.readings[model.pass].value = 0;
  }
  return snapshot;
}

std::vector<Snapshot> Snapshots::ReadBranch(const BenchmarkScope& scope, Time until, int most) {
  std::vector<Snapshot> snapshots;
  for (const std::string& sha : reader_.MeasuredCommits(repo_, scope.configuration, scope.branch, until, most)) {
    if (Snapshot snapshot = Read(scope.configuration, sha); !snapshot.readings.empty())
      snapshots.push_back(std::move(snapshot));
  }
  std::ranges::reverse(snapshots);
  std::ranges::stable_sort(snapshots, {}, [](const Snapshot& snapshot) { return snapshot.commit.created_at; });
  return snapshots;
}

std::vector<Group> Snapshots::Groups() const {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>, Group> by_name;
  for (size_t series = 0; series < names_.size(); ++series) {
    const SeriesName& name = names_[series];
    Group& group = by_name[{name.suite, name.backend, name.metric, name.unit}];
    if (group.members.empty())
      group.name = {name.suite, name.backend, "", name.metric, name.unit, name.better, AggregateFor(name)};
    group.members.push_back(series);
  }
  std::vector<Group> groups;
  groups.reserve(by_name.size());
  for (auto& [name, group] : by_name) groups.push_back(std::move(group));
  return groups;
}

double Snapshots::Aggregate(const Group& group, const Snapshot& snapshot, const Snapshot* other) const {
  const bool share = group.name.aggregate == "share", geometric = group.name.aggregate == "geomean";
  const bool zero_is_none =
      geometric || group.name.metric == "compilation_latency" || group.name.metric == "compression_ratio";
  const auto counts = [&](const Snapshot& side, size_t series) {
    const double value = side.At(series);
    return !std::isnan(value) && (share || (side.At(model_of_[series]->pass) != 0 && (value > 0 || !zero_is_none)));
  };
  double sum = 0, count = 0;
  for (const size_t series : group.members) {
    if (!counts(snapshot, series) || (other != nullptr && !share && !counts(*other, series))) continue;
    sum += geometric ? std::log(snapshot.At(series)) : snapshot.At(series);
    ++count;
  }
  return count == 0 ? NAN : geometric ? std::exp(sum / count) : sum / count;
}

}  // namespace weft::history
