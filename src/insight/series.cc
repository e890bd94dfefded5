#include "weft/insight/series.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft::insight {
namespace {

constexpr size_t kShortestLevel = 3;  // fewer points may be an accident

std::vector<double> StepsOf(std::span<const double> values) {
  std::vector<double> steps;
  for (size_t i = 1; i < values.size(); ++i) steps.push_back(Gap(values[i - 1], values[i]));
  return steps;
}

// The split that leaves the two sides most unlike, once lone spikes are flattened.
size_t SharpestRise(const std::vector<double>& durations) {
  const size_t count = durations.size();
  std::vector<double> sums(count + 1);
  for (size_t i = 0; i < count; ++i) {
    const size_t middle = std::clamp<size_t>(i, 1, count - 2);
    const double a = durations[middle - 1], b = durations[middle], c = durations[middle + 1];
    sums[i + 1] = sums[i] + std::log1p(std::clamp(b, std::min(a, c), std::max(a, c)));
  }
  std::pair<double, size_t> best;
  for (size_t split = kShortestLevel; split + kShortestLevel <= count; ++split) {
    const auto before = static_cast<double>(split), after = static_cast<double>(count - split);
    const double rise = (sums[count] - sums[split]) / after - sums[split] / before;
    best = std::max(best, {rise * std::sqrt(before * after), split});
  }
  return best.second;
}

}  // namespace

double Quantile(std::span<double> values, double share) {
  const double rank = share * static_cast<double>(values.size() - 1);
  const auto lower = values.begin() + static_cast<ptrdiff_t>(rank);
  std::ranges::nth_element(values, lower);
  const double beyond = rank - std::floor(rank);
  return beyond == 0 ? *lower : std::lerp(*lower, *std::min_element(lower + 1, values.end()), beyond);
}

double Gap(double one, double other) {
  return one == other ? 0 : std::abs(one - other) / std::max(std::abs(one), std::abs(other));
}

// A suite has thousands of series, so the bar is high; and higher the fewer steps it is estimated from.
double NoiseOf(std::span<const double> values) {
  constexpr double kLeast = 0.02, kLeastOfUnknown = 0.1;
  std::vector<double> steps = StepsOf(values);
  if (steps.size() < 5) return std::max(kLeastOfUnknown, steps.size() < 3 ? 0 : 6 * Median(steps));
  const auto count = static_cast<double>(steps.size());
  std::ranges::sort(steps);
  steps.resize(steps.size() - 2);  // a real change and its revert are no noise
  const double spread = std::sqrt(std::inner_product(steps.begin(), steps.end(), steps.begin(), 0.0) / (count - 2));
  return std::max(kLeast, (5 + 30 / count) * spread);
}

std::optional<Rise> FindRise(const std::vector<double>& durations) {
  constexpr double kLeastGap = 0.1, kLeastMilliseconds = 1000;
  const size_t split = durations.size() < 2 * kShortestLevel ? 0 : SharpestRise(durations);
  if (split == 0) return std::nullopt;
  const auto first_slow = durations.begin() + static_cast<ptrdiff_t>(split);
  const Rise rise{split, Median({durations.begin(), first_slow}), Median({first_slow, durations.end()})};
  const double fewer = static_cast<double>(std::min(split, durations.size() - split));
  const double bar = std::max(kLeastGap, Median(StepsOf(durations)) * (1.5 + 6 / std::sqrt(fewer)));
  const bool lasts = Median({durations.end() - kShortestLevel, durations.end()}) > (rise.before + rise.after) / 2;
  if (!lasts || rise.after - rise.before < kLeastMilliseconds || Gap(rise.before, rise.after) < bar)
    return std::nullopt;
  return rise;
}

}  // namespace weft::insight
