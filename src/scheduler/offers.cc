#include "scheduler/offers.h"

#include <fnmatch.h>

#include <algorithm>

#include "weft/base/text.h"

namespace weft::scheduler {
namespace {

bool Matches(const std::string& glob, const std::string& text) {
  return EqualsIgnoreCase(glob, text) || fnmatch(glob.c_str(), text.c_str(), FNM_CASEFOLD) == 0;
}

bool AnyMatches(const std::vector<std::string>& globs, const std::string& text) {
  return std::ranges::any_of(globs, [&](const std::string& glob) { return Matches(glob, text); });
}

void Normalise(std::vector<std::string>& labels) {
  for (std::string& label : labels) label = ToLower(label);
  std::ranges::sort(labels);
}

std::vector<std::string> LabelsOf(const NamedPool& pool) {
  std::vector<std::string> labels = pool.labels;
  labels.push_back(pool.name);
  return labels;
}

// Its place among the pool's preferences, if it is a member.
std::optional<size_t> PlaceInPool(const RunnerJoined& runner, const NamedPool& pool) {
  for (size_t place = 0; place < pool.runners.size(); ++place) {
    if (Matches(pool.runners[place], runner.name)) return place;
  }
  const auto has = [&](const std::string& label) { return AnyMatches(runner.labels, label); };
  const bool by_labels = pool.labels.empty() ? has(pool.name) : std::ranges::all_of(pool.labels, has);
  return pool.runners.empty() && by_labels ? std::optional<size_t>(0) : std::nullopt;
}

// Devices are shared only where there are fewer than slots, and then the least used is taken.
std::optional<std::vector<std::string>> PickGpus(const RunnerJoined& runner, const Holds& holds,
                                                 std::optional<int> wanted) {
  const std::vector<std::string>& devices = runner.hardware.gpus;
  std::vector<std::string> unused;
  std::optional<std::pair<int, std::string>> least_shared;
  for (const std::string& device : devices) {
    int users = 0;
    bool exclusive = false;
    for (const auto& [job, hold] : holds) {
      if (std::ranges::find(hold.gpus, device) == hold.gpus.end()) continue;
      ++users;
      exclusive = exclusive || hold.exclusive;
    }
    if (users == 0) unused.push_back(device);
    if (!exclusive && (!least_shared || users < least_shared->first)) least_shared = {users, device};
  }
  const auto slots = static_cast<size_t>(runner.slots);
  if (!wanted && devices.size() < slots)
    return least_shared ? std::optional(std::vector{least_shared->second}) : std::nullopt;
  const auto divided = [](size_t count, size_t among) { return (count + among - 1) / among; };
  const size_t count =
      wanted ? *wanted
             : std::clamp<size_t>(divided(unused.size(), slots - holds.size()), 1, divided(devices.size(), slots));
  if (count > unused.size()) return std::nullopt;
  unused.resize(count);
  return unused;
}

}  // namespace

bool Demand::operator<(const Demand& other) const {
  const auto key = [](const Demand& d) {
    return std::tie(d.repo, d.labels, d.gpus, d.cpus, d.memory_bytes, d.fallen_back, d.failed_on, d.too_long_for);
  };
  return key(*this) < key(other);
}

bool Offer::operator<(const Offer& other) const {
  const auto key = [](const Offer& o) {
    return std::tie(o.repo, o.labels, o.gpus, o.cpus, o.memory_bytes, o.fallback_labels, o.preference);
  };
  return key(*this) < key(other);
}

Demand DemandOf(const Node& node, std::vector<std::string> labels) {
  Normalise(labels);
  return {ToLower(node.scope->run->spec.root.origin.repo), std::move(labels), node.policy.gpus,
          node.policy.cpus.value_or(0), node.policy.memory_bytes.value_or(0)};
}

Offer OfferOf(const RunnerJoined& runner, const std::vector<NamedPool>& pools) {
  const model::Hardware& hardware = runner.hardware;
  Offer offer{ToLower(runner.repo), runner.labels, hardware.gpus.size(), hardware.cpus, hardware.memory_bytes};
  std::optional<size_t> preference;
  for (const NamedPool& pool : pools) {
    const std::optional<size_t> place = PlaceInPool(runner, pool);
    if (!place) continue;
    preference = std::min(preference.value_or(*place), *place);
    offer.preemptible = offer.preemptible || pool.preemptible;
    std::ranges::move(LabelsOf(pool), std::back_inserter(offer.labels));
    for (const NamedPool& other : pools) {
      if (EqualsIgnoreCase(other.fallback, pool.name))
        std::ranges::move(LabelsOf(other), std::back_inserter(offer.fallback_labels));
    }
  }
  offer.preference = preference.value_or(0);
  Normalise(offer.labels);
  return offer;
}

// `ubuntu-*` must not make an x86 machine pass for GitHub's ubuntu-24.04-arm.
bool HasLabel(const Offer& offer, const std::string& label) {
  const auto has = [&](const std::string& wanted) { return std::ranges::binary_search(offer.labels, wanted); };
  return has(ToLower(label)) || (AnyMatches(offer.labels, label) && (has("arm64") || !Matches("ubuntu-*-arm*", label)));
}

bool HasLabels(const Offer& offer, const Demand& demand) {
  return (offer.repo.empty() || offer.repo == demand.repo) &&
         std::ranges::all_of(demand.labels, [&](const std::string& label) {
           return HasLabel(offer, label) || (demand.fallen_back && AnyMatches(offer.fallback_labels, label));
         });
}

bool Fits(const Offer& offer, const Demand& demand) {
  return std::cmp_less_equal(demand.gpus.value_or(0), offer.gpus) && demand.cpus <= offer.cpus &&
         demand.memory_bytes <= offer.memory_bytes && HasLabels(offer, demand);
}

std::optional<Duration> FallbackDelay(const std::vector<std::string>& labels, const std::vector<NamedPool>& pools) {
  std::optional<Duration> delay;
  for (const NamedPool& pool : pools) {
    const auto is_its = [own = LabelsOf(pool)](const std::string& label) { return AnyMatches(own, label); };
    if (!pool.fallback.empty() && std::ranges::any_of(labels, is_its))
      delay = std::max(delay.value_or(Duration(0)), pool.fallback_after);
  }
  return delay;
}

std::optional<Hold> TryHold(const RunnerJoined& runner, const Holds& holds, const Demand& demand) {
  Hold hold{.exclusive = demand.gpus.has_value(), .cpus = demand.cpus, .memory_bytes = demand.memory_bytes};
  if (demand.cpus > 0 || demand.memory_bytes > 0) {
    double cpus = demand.cpus;
    int64_t memory_bytes = demand.memory_bytes;
    for (const auto& [job, other] : holds) {
      cpus += other.cpus;
      memory_bytes += other.memory_bytes;
    }
    if (cpus > runner.hardware.cpus + 1e-9 || memory_bytes > runner.hardware.memory_bytes) return std::nullopt;
  }
  if (runner.hardware.gpus.empty()) return hold;
  auto gpus = PickGpus(runner, holds, demand.gpus);
  if (!gpus) return std::nullopt;
  hold.gpus = std::move(*gpus);
  return hold;
}

std::string DescribeResources(const Demand& demand) {
  std::vector<std::string> parts;
  if (demand.gpus > 0) parts.push_back(Count(*demand.gpus, "GPU"));
  if (demand.cpus > 0) parts.push_back(fmt::format("{:g} CPU{}", demand.cpus, demand.cpus == 1 ? "" : "s"));
  if (demand.memory_bytes > 0) parts.push_back(FormatBytes(demand.memory_bytes) + " of memory");
  return ListInWords(parts);
}

}  // namespace weft::scheduler
