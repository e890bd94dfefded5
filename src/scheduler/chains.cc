// How long the longest chain of work is that starts with a leg, going by recorded times.
#include <algorithm>

#include "scheduler/machine.h"

namespace weft::scheduler {
namespace {

Duration ChainOf(Node& node);

Duration ChainOf(Node& node, Cohort& cohort) {
  if (!cohort.chain) {
    cohort.chain = Duration(0);
    for (const size_t position : cohort.followers)
      cohort.chain = std::max(*cohort.chain, ChainOf(*node.legs[position]));
  }
  return *cohort.chain;
}

// What has to follow the node, or just that leg of it.
Duration ChainAfter(Node& node, const Leg* leg) {
  Duration longest =
      node.scope->caller != nullptr ? ChainAfter(*node.scope->caller->node, node.scope->caller) : Duration(0);
  for (Node* dependant : node.dependants) {
    Pairing* pairing = leg != nullptr && dependant->paired ? dependant->PairingWith(node) : nullptr;
    longest = std::max(longest, pairing != nullptr ? ChainOf(*dependant, pairing->unpartnered) : ChainOf(*dependant));
    Cohort* cohort = pairing != nullptr ? pairing->of_leader[leg->position] : nullptr;
    if (cohort != nullptr) longest = std::max(longest, ChainOf(*dependant, *cohort));
  }
  return longest;
}

Duration ChainOf(Node& node) {
  if (node.legs.empty()) return Duration(0);  // it is not selected
  if (!node.chain) node.chain = LongestBelow(*node.scope->run, IdentityOf(node, {})) + ChainAfter(node, nullptr);
  return *node.chain;
}

// A node's legs on the runners that fit the first of them.
struct Load {
  std::vector<const Kind*> kinds;
  int slots = 0;
  Duration time{};  // to work through them all
};

Load LoadOf(const Node& node, const Fleet& fleet) {
  Load load{fleet.KindsFor(DemandOf(node, node.legs.front()->job.labels))};
  for (const Kind* kind : load.kinds) load.slots += kind->slots;
  for (const Leg* leg : node.legs) load.time += leg->estimate;
  load.time /= std::max<int64_t>(std::min<int64_t>(load.slots, std::ssize(node.legs)), 1);
  return load;
}

// Of the nodes that follow leg by leg, on other runners.
Duration HeaviestAfter(const Node& first, const Load& own, const Fleet& fleet) {
  Duration heaviest{};
  std::set<const Node*> seen;
  for (std::vector<const Node*> pending = {&first}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    for (Node* dependant : node->dependants) {
      if (!dependant->paired || dependant->PairingWith(*node) == nullptr || !seen.insert(dependant).second) continue;
      pending.push_back(dependant);
      const Load load = LoadOf(*dependant, fleet);
      if (load.slots > 0 && std::ranges::find_first_of(load.kinds, own.kinds) == load.kinds.end())
        heaviest = std::max(heaviest, load.time);
    }
  }
  return heaviest;
}

// If a later pool has more to do, the run ends that long after that pool gets its first work. So the first round of
// slots goes to the quickest legs, unless that gains next to nothing.
void ChooseOpeners(Node& node, const Fleet& fleet) {
  constexpr size_t kFewestLegs = 8;
  if (node.legs.size() < kFewestLegs ||
      std::ranges::any_of(node.legs, [](const Leg* leg) { return leg->stage > Stage::kReady; }))
    return;
  for (Leg* leg : node.legs) leg->opens = false;
  const Load own = LoadOf(node, fleet);
  const Duration later = HeaviestAfter(node, own, fleet);
  if (later <= own.time || own.slots == 0 || std::cmp_greater_equal(own.slots, node.legs.size())) return;
  std::vector<Leg*> by_chain = node.legs;
  std::ranges::stable_sort(by_chain, std::greater(), [](Leg* leg) { return ChainOf(*leg); });
  std::vector<Leg*> by_time = by_chain;
  std::ranges::stable_sort(by_time, {}, &Leg::estimate);
  Duration gain{};
  for (int i = 0; i < own.slots; ++i) gain += by_chain[i]->estimate - by_time[i]->estimate;
  for (int i = 0; i < own.slots && gain / own.slots > later / 500; ++i) by_time[i]->opens = true;
}

}  // namespace

Duration LongestBelow(const RunState& run, const std::string& identity) {
  const std::vector<const model::Sample*> legs = run.spec.history->Below(identity);
  return legs.empty() ? run.spec.history->Estimate(identity)
                      : std::ranges::max(legs, {}, &model::Sample::duration)->duration;
}

Duration ChainOf(Leg& leg) { return leg.estimate + ChainAfter(*leg.node, &leg); }

void Rethink(RunState& run, const Fleet& fleet) {
  for (Node& node : run.nodes) {
    for (Pairing& pairing : node.pairings) {
      pairing.unpartnered.chain.reset();
      for (Cohort& cohort : pairing.cohorts) cohort.chain.reset();
    }
  }
  for (Node& node : run.nodes) ChooseOpeners(node, fleet);
}

}  // namespace weft::scheduler
