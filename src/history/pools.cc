#include <algorithm>
#include <cmath>
#include <set>

#include "weft/base/text.h"
#include "weft/history/summaries.h"
#include "weft/history/views.h"
#include "weft/insight/series.h"

namespace weft::history {
namespace {

using LabelSet = std::set<std::string>;

LabelSet SetOf(const std::vector<std::string>& labels) {
  LabelSet set;
  std::ranges::transform(labels, std::inserter(set, set.end()), ToLower);
  return set;
}

// Times are milliseconds since the first bucket began.
class Tally {
 public:
  Tally(int64_t bucket, int64_t span)
      : bucket_(bucket), span_(span), busy_((span + bucket - 1) / bucket), waits_(busy_.size()) {}

  void Add(int64_t start, const Cell& cell) {
    if (start >= 0 && start < span_) waits_[start / bucket_].push_back(cell.queued_ms);
    const int64_t end = std::min(start + cell.duration_ms, span_);
    for (int64_t at = std::max<int64_t>(start, 0); at < end;) {
      const int64_t bucket = at / bucket_, until = std::min(end, (bucket + 1) * bucket_);
      busy_[bucket] += until - std::exchange(at, until);
    }
  }

  PoolUse Finish(const LabelSet& labels, int slots) {
    const auto quantile = [](std::vector<double>& waits, double share) {
      return Duration(waits.empty() ? 0 : std::llround(insight::Quantile(waits, share)));
    };
    PoolUse pool{.labels = {labels.begin(), labels.end()}, .slots = slots};
    constexpr size_t kEnoughWaits = 20'000;  // for their quantiles; more would be most of the time taken
    for (const std::vector<double>& waits : waits_) pool.jobs += static_cast<int>(waits.size());
    const size_t stride = 1 + pool.jobs / kEnoughWaits;
    std::vector<double> all;
    size_t seen = 0;
    for (int64_t i = 0; i < std::ssize(busy_); ++i) {
      pool.busy_ms += Duration(busy_[i]);
      const auto length = static_cast<double>(std::min(bucket_, span_ - i * bucket_));
      pool.busy_slots.push_back(std::round(1000 * static_cast<double>(busy_[i]) / length) / 1000);
      for (const double wait : waits_[i]) {
        if (seen++ % stride == 0) all.push_back(wait);
      }
      pool.queued_ms.push_back(waits_[i].empty() ? std::nullopt : std::optional(quantile(waits_[i], 0.5)));
    }
    pool.median_queued_ms = quantile(all, 0.5);
    pool.p90_queued_ms = quantile(all, 0.9);
    if (slots > 0)
      pool.use = std::min(1.0, static_cast<double>(pool.busy_ms.count()) / static_cast<double>(span_ * slots));
    return pool;
  }

 private:
  int64_t bucket_, span_;
  std::vector<int64_t> busy_;
  std::vector<std::vector<double>> waits_;
};

}  // namespace

PoolUses ReadPoolUses(store::Store& store, const std::string& repo, int days,
                      const std::vector<model::Runner>& runners) {
  const Duration bucket = std::chrono::minutes(15) * (days <= 2 ? 1 : days <= 8 ? 4 : days <= 31 ? 24 : 96);
  const Time now = Now() + Duration(1), earliest = now - std::chrono::days(days);
  PoolUses uses{earliest - earliest.time_since_epoch() % bucket, bucket};
  Summaries summaries(store, &Leg::labels);
  std::map<LabelSet, Tally> tallies;
  std::vector<Tally*> of_leg;
  for (const model::RunId run : summaries.reader().RunsActiveSince(repo, uses.from)) {
    const std::vector<Cell> cells = summaries.CellsOf(run);
    while (of_leg.size() < summaries.legs().size()) {
      const LabelSet labels = SetOf(ParseJson(summaries.legs()[of_leg.size()].labels));
      of_leg.push_back(&tallies.try_emplace(labels, bucket.count(), (now - uses.from).count()).first->second);
    }
    for (const Cell& cell : cells) {
      if (cell.started_at != 0) of_leg[cell.leg]->Add(cell.started_at - uses.from.time_since_epoch().count(), cell);
    }
  }
  std::map<LabelSet, int> offers;
  for (const model::Runner& runner : runners)
    offers[SetOf(runner.labels)] += runner.status == "online" ? runner.slots : 0;
  for (auto& [labels, tally] : tallies) {
    int slots = 0;
    for (const auto& [offered, count] : offers) slots += std::ranges::includes(offered, labels) ? count : 0;
    if (PoolUse pool = tally.Finish(labels, slots); pool.jobs > 0 || pool.busy_ms > Duration(0))
      uses.pools.push_back(std::move(pool));
  }
  std::ranges::stable_sort(uses.pools, std::greater(), &PoolUse::busy_ms);
  return uses;
}

}  // namespace weft::history
