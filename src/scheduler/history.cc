#include "weft/scheduler/history.h"

#include <algorithm>

#include "weft/model/identity.h"

namespace weft::scheduler {
namespace {

constexpr size_t kMostRelatives = 256;  // of one job, since each new leg is compared with each

}  // namespace

History::History(std::vector<model::Sample> samples) {
  std::ranges::sort(samples, {},
                    [](const model::Sample& sample) { return std::tie(sample.identity, sample.duration); });
  Duration total{};
  for (auto first = samples.begin(); first != samples.end();) {
    const auto end =
        std::find_if(first, samples.end(), [&](const auto& other) { return other.identity != first->identity; });
    const model::Sample& median = first[(end - first) / 2];
    auto [family, values] = model::TakeApart(median.identity);
    families_[family].push_back({std::move(values), median.duration});
    legs_.emplace_hint(legs_.end(), median.identity, median);
    total += median.duration;
    first = end;
  }
  if (!empty()) mean_ = total / std::ssize(legs_);
}

Duration History::Estimate(const std::string& identity) const {
  if (empty()) return mean_;
  if (const auto own = legs_.find(identity); own != legs_.end()) return own->second.duration;
  const auto parts = model::TakeApart(identity);
  const auto family = families_.find(parts.first);
  if (family == families_.end()) return mean_;
  const std::vector<Relative>& relatives = family->second;
  ptrdiff_t most_shared = -1, count = 0;
  Duration total{};
  for (size_t i = 0; i < relatives.size(); i += 1 + relatives.size() / kMostRelatives) {
    const ptrdiff_t shared = std::ranges::count_if(
        parts.second, [&](size_t value) { return std::ranges::binary_search(relatives[i].values, value); });
    if (shared > most_shared) std::tie(most_shared, count, total) = std::tuple(shared, 0, Duration(0));
    if (shared < most_shared) continue;
    ++count;
    total += relatives[i].duration;
  }
  return total / count;
}

std::vector<const model::Sample*> History::Below(const std::string& identity) const {
  std::vector<const model::Sample*> below;
  if (const auto own = legs_.find(identity); own != legs_.end()) below.push_back(&own->second);
  for (const std::string& prefix : {identity + "[", identity + "/"}) {
    for (auto leg = legs_.lower_bound(prefix); leg != legs_.end() && leg->first.starts_with(prefix); ++leg)
      below.push_back(&leg->second);
  }
  return below;
}

}  // namespace weft::scheduler
