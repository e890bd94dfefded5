#include "weft/insight/timing.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "weft/matrix/legs.h"

namespace weft::insight {
namespace {

constexpr size_t kSlowestSteps = 10;

// Rows in the order that their keys first came.
template <typename Key, typename Row>
class Tally {
 public:
  Row& At(const Key& key, const Row& blank) {
    const auto [place, added] = index_.emplace(key, rows_.size());
    if (added) rows_.push_back(blank);
    return rows_[place->second];
  }
  size_t Position(const Key& key) const { return index_.at(key); }
  std::vector<Row>& rows() { return rows_; }

 private:
  std::map<Key, size_t> index_;
  std::vector<Row> rows_;
};

Duration Between(std::optional<Time> start, std::optional<Time> end, Time now) {
  return start ? std::max(end.value_or(now) - *start, Duration(0)) : Duration(0);
}

std::vector<model::JobId> CriticalPath(const std::vector<model::Job>& jobs, Time now) {
  std::unordered_map<model::JobId, const model::Job*> unvisited;
  const model::Job* last = nullptr;
  for (const model::Job& job : jobs) {
    if (!job.started_at) continue;
    unvisited.emplace(job.id, &job);
    const auto order = [&](const model::Job& one) { return std::pair(one.completed_at.value_or(now), one.started_at); };
    if (last == nullptr || order(job) >= order(*last)) last = &job;
  }
  std::vector<model::JobId> path;
  for (auto step = unvisited.extract(last != nullptr ? last->id : 0); step;) {
    path.push_back(step.key());
    step = unvisited.extract(step.mapped()->waited_for.value_or(0));
  }
  std::ranges::reverse(path);
  return path;
}

std::vector<AxisTiming> MeasureAxes(const std::vector<model::Job>& jobs) {
  using Axis = std::pair<std::string, std::string>;
  Tally<Axis, int> axes;
  Tally<std::pair<Axis, std::string>, AxisTiming> values;
  for (const model::Job& job : jobs) {
    if (!job.started_at || !job.completed_at || job.conclusion == model::Conclusion::kCancelled) continue;
    for (const auto& member : job.matrix.items()) {
      const Axis axis(job.key, member.key());
      const std::string value = matrix::Flatten(expr::FromJson(member.value()));
      axes.At(axis, 0);
      AxisTiming& row = values.At({axis, value}, {axis.first, axis.second, value});
      ++row.count;
      row.mean_ms += *job.completed_at - *job.started_at;
    }
  }
  for (AxisTiming& row : values.rows()) row.mean_ms = (row.mean_ms + Duration(row.count / 2)) / row.count;
  std::ranges::stable_sort(values.rows(), {}, [&](const AxisTiming& row) {
    return axes.Position({row.key, row.axis});
  });
  return std::move(values.rows());
}

std::vector<StepTiming> MeasureSteps(const std::vector<model::Job>& jobs, Time now) {
  // By number, since a name may hold matrix values.
  Tally<std::pair<std::string, int>, StepTiming> steps;
  for (const model::Job& job : jobs) {
    for (const model::Step& step : job.steps) {
      if (!step.started_at || step.conclusion == model::Conclusion::kSkipped) continue;
      const Duration took = Between(step.started_at, step.completed_at, now);
      StepTiming& row = steps.At({job.key, step.number}, {job.key, step.number, step.name});
      if (took > row.max_ms) std::tie(row.max_ms, row.name) = std::tie(took, step.name);
      ++row.count;
      row.total_ms += took;
      if (step.cpu_ms) row.cpu_ms = row.cpu_ms.value_or(Duration(0)) + *step.cpu_ms;
      row.peak_memory_bytes = std::max(row.peak_memory_bytes, step.peak_memory_bytes);
    }
  }
  std::ranges::stable_sort(steps.rows(), std::greater(), &StepTiming::total_ms);
  steps.rows().resize(std::min(steps.rows().size(), kSlowestSteps));
  return std::move(steps.rows());
}

}  // namespace

Timing MeasureRun(const model::Run& run, const std::vector<model::Job>& jobs, Time now) {
  Timing timing{.wall_ms = Between(run.created_at, run.completed_at, now),
                .critical_path = CriticalPath(jobs, now),
                .axes = MeasureAxes(jobs),
                .slowest_steps = MeasureSteps(jobs, now)};
  for (const model::Job& job : jobs) {
    JobTiming& row = timing.jobs.emplace_back(
        JobTiming{.id = job.id,
                  .name = job.name,
                  .duration_ms = Between(job.started_at, job.completed_at, now),
                  .queued_ms = Between(job.ready_at, job.started_at ? job.started_at : job.completed_at, now),
                  .conclusion = job.conclusion,
                  .runner_name = job.runner_name});
    if (job.started_at) row.start_ms = *job.started_at - run.created_at;
    timing.total_ms += row.duration_ms;
  }
  return timing;
}

}  // namespace weft::insight
