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

}  // namespace

Duration LongestBelow(const RunState& run, const std::string& identity) {
  const std::vector<const model::Sample*> legs = run.spec.history->Below(identity);
  return legs.empty() ? run.spec.history->Estimate(identity)
                      : std::ranges::max(legs, {}, &model::Sample::duration)->duration;
}

Duration ChainOf(Leg& leg) { return leg.estimate + ChainAfter(*leg.node, &leg); }

void ForgetChains(RunState& run) {
  for (Node& node : run.nodes) {
    for (Pairing& pairing : node.pairings) {
      pairing.unpartnered.chain.reset();
      for (Cohort& cohort : pairing.cohorts) cohort.chain.reset();
    }
  }
}

}  // namespace weft::scheduler
