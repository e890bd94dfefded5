#include <algorithm>
#include <cmath>

#include "history/commits.h"
#include "weft/insight/series.h"

namespace weft::history {
namespace {

struct Attempt {
  const GridRow* commit;
  const Cell* cell;
};

Duration Rounded(double milliseconds) { return Duration(std::llround(milliseconds)); }

// REQUIRES: some attempts, oldest first.
Trend TrendOf(const Leg& leg, const std::vector<Attempt>& attempts) {
  std::vector<double> durations, waits;
  std::vector<const Attempt*> passes;
  for (const Attempt& attempt : attempts) {
    waits.push_back(attempt.cell->queued_ms);
    if (attempt.cell->state != State::kPassed) continue;
    durations.push_back(attempt.cell->duration_ms);
    passes.push_back(&attempt);
  }
  Trend trend{ColumnOf(leg), static_cast<int>(attempts.size()),
              static_cast<double>(passes.size()) / static_cast<double>(attempts.size())};
  trend.median_queued_ms = Rounded(insight::Median(std::move(waits)));
  if (passes.empty()) return trend;
  trend.median_ms = Rounded(insight::Median(durations));
  trend.latest_ms = Rounded(durations.back());
  if (const auto rise = insight::FindRise(durations)) {
    const auto [commit, cell] = *passes[rise->index];
    trend.slowdown = {commit->sha, commit->title, cell->job, Rounded(rise->before), Rounded(rise->after)};
  }
  return trend;
}

Point PointOf(const Attempt& attempt) {
  using model::Conclusion;
  const auto [commit, cell] = attempt;
  return {commit->sha,
          commit->title,
          commit->created_at,
          cell->job,
          cell->state == State::kPassed     ? Conclusion::kSuccess
          : cell->state == State::kTimedOut ? Conclusion::kTimedOut
                                            : Conclusion::kFailure,
          Duration(cell->duration_ms),
          Duration(cell->queued_ms)};
}

}  // namespace

Trends ReadTrends(store::Store& store, const store::Branch& branch, int commits, const std::string& identity) {
  Summaries summaries(store);
  const std::vector<CommitCells> read = ReadCommits(summaries, branch, summaries.reader().CommitsOf(branch, commits));
  const std::vector<Leg>& legs = summaries.legs();
  const auto only = std::ranges::find(legs, identity, &Leg::identity) - legs.begin();
  std::vector<std::vector<Attempt>> by_leg(legs.size());
  for (auto commit = read.rbegin(); commit != read.rend(); ++commit) {
    for (const Cell& cell : commit->cells) {
      const bool gave_verdict = cell.started_at != 0 && (cell.state == State::kPassed || HasFailed(cell.state));
      if (!gave_verdict || (!identity.empty() && cell.leg != only)) continue;
      std::vector<Attempt>& attempts = by_leg[cell.leg];
      auto place = attempts.end();
      while (place != attempts.begin() && place[-1].commit == &commit->row &&
             place[-1].cell->started_at > cell.started_at)
        --place;
      attempts.insert(place, {&commit->row, &cell});
    }
  }
  Trends trends{branch.name, static_cast<int>(read.size())};
  for (const size_t leg : InViewOrder(legs)) {
    if (by_leg[leg].empty()) continue;
    Trend& trend = trends.jobs.emplace_back(TrendOf(legs[leg], by_leg[leg]));
    if (!identity.empty()) std::ranges::transform(by_leg[leg], std::back_inserter(trend.points), PointOf);
  }
  return trends;
}

}  // namespace weft::history
