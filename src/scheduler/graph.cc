#include <algorithm>

#include "scheduler/machine.h"

namespace weft::scheduler {
namespace {

// What a leg means to the jobs that need it.
Conclusion ResultOf(const Leg& leg) {
  if (!model::IsFailure(leg.job.conclusion)) return *leg.job.conclusion;
  return leg.job.continue_on_error ? Conclusion::kSuccess : Conclusion::kFailure;
}

Conclusion Worse(Conclusion a, Conclusion b) {
  for (const Conclusion worst : {Conclusion::kFailure, Conclusion::kCancelled, Conclusion::kSuccess}) {
    if (a == worst || b == worst) return worst;
  }
  return Conclusion::kSkipped;
}

template <typename Ended>
const Leg* EndedLast(const std::vector<Ended*>& outcomes) {
  const Leg* last = nullptr;
  for (const Outcome* outcome : outcomes) {
    const Leg* own = outcome != nullptr ? outcome->last : nullptr;
    if (own != nullptr && (last == nullptr || own->job.completed_at >= last->job.completed_at)) last = own;
  }
  return last;
}

// The first jobs of a called workflow wait for what their caller did.
std::optional<JobId> WaitedFor(const Node& node, const Outcomes& outcomes) {
  if (const Leg* last = EndedLast(outcomes)) return last->job.id;
  return node.scope->caller != nullptr ? node.scope->caller->job.waited_for : std::nullopt;
}

bool WasSkippedForItsNeeds(const Leg* leg) {
  const workflow::Node* condition = leg->node->job->condition;
  return leg->job.conclusion == Conclusion::kSkipped && !leg->upstream_ok &&
         (condition == nullptr || !condition->expression->calls_status());
}

// The leg or job, among those before it, with which things stopped succeeding.
std::pair<std::string, Conclusion> FirstSetback(Leg& leg) {
  const Outcomes outcomes = OutcomesFor(leg);
  const auto gravity = [](const Outcome* outcome) {
    return std::tuple(!outcome->all_succeeded, outcome->any_failed, outcome->result == Conclusion::kCancelled);
  };
  const size_t index = std::ranges::max_element(outcomes, {}, gravity) - outcomes.begin();
  const Node* cause = leg.node->needs.at(index);
  if (outcomes[index] != cause) {
    const std::vector<size_t>& leaders = leg.node->PairingWith(*cause)->of_follower[leg.position]->leaders;
    Leg& leader = *cause->legs[*std::ranges::min_element(leaders, {}, [&](size_t position) {
      return std::pair(ResultOf(*cause->legs[position]) == Conclusion::kSuccess, cause->legs[position]->upstream_ok);
    })];
    return ResultOf(leader) == Conclusion::kSuccess || WasSkippedForItsNeeds(&leader)
               ? FirstSetback(leader)
               : std::pair(leader.job.name, ResultOf(leader));
  }
  while (cause->result == Conclusion::kSuccess) cause = *std::ranges::find(cause->needs, false, &Node::all_succeeded);
  const auto skipped = std::ranges::find_if(cause->legs, WasSkippedForItsNeeds);
  if (cause->result == Conclusion::kSkipped && skipped != cause->legs.end()) return FirstSetback(**skipped);
  return {cause->job->id, cause->result};
}

std::string WhySkipped(Leg& leg) {
  const workflow::Node* condition = leg.node->job->condition;
  if (leg.upstream_ok || (condition != nullptr && condition->expression->calls_status()))
    return std::string(model::kByCondition);
  const auto [name, result] = FirstSetback(leg);
  const std::string_view fate = result == Conclusion::kFailure     ? "which failed."
                                : result == Conclusion::kCancelled ? "which was cancelled."
                                                                   : model::kAfterSkip;
  return fmt::format("It needs '{}', {}", name, fate);
}

}  // namespace

Outcome Summarise(const std::vector<Leg*>& ended) {
  std::vector<const Leg*> by_end(ended.begin(), ended.end());
  std::ranges::stable_sort(by_end, {}, [](const Leg* leg) { return leg->job.completed_at; });
  Outcome outcome{.all_succeeded = true};
  expr::Object outputs;
  bool any_cut_off = false;
  for (const Leg* leg : by_end) {
    outcome.result = Worse(outcome.result, ResultOf(*leg));
    outcome.all_succeeded = outcome.all_succeeded && leg->upstream_ok;
    outcome.any_failed = outcome.any_failed || leg->upstream_failed;
    any_cut_off = any_cut_off || (leg->job.conclusion == Conclusion::kSkipped && leg->paired && !leg->upstream_ok);
    for (const auto& [name, value] : leg->outputs.members()) {
      if (!value.text().empty()) outputs.Set(name, value);
    }
    const Leg* ran = leg->inner != nullptr ? EndedLast(leg->inner->nodes) : leg->job.started_at ? leg : nullptr;
    if (ran != nullptr) outcome.last = ran;
  }
  // Without needs-leg the whole job would have been skipped, and nothing may take it for passed.
  if (any_cut_off && outcome.result == Conclusion::kSuccess) outcome.result = Conclusion::kSkipped;
  outcome.outputs = std::move(outputs);
  outcome.all_succeeded = outcome.all_succeeded && outcome.result == Conclusion::kSuccess;
  outcome.any_failed = outcome.any_failed || outcome.result == Conclusion::kFailure;
  return outcome;
}

// Takes the node as far as it can go now. Calling it needlessly does no harm.
void Machine::Advance(Node& node) {
  const bool replaced = node.scope->caller != nullptr && !node.scope->caller->latest;
  if (node.phase == Node::kDone || replaced) return;
  if (node.unfinished == 0 && node.unmet == 0) return CompleteNode(node);
  if (node.unfinished == 0 || !node.scope->open) return;
  if (node.phase == Node::kWaiting) {
    if (const bool paired = CanPair(node); paired || node.unmet == 0) Decide(node, paired);
  }
  if (node.phase != Node::kActive) return;
  for (const size_t position : std::exchange(node.to_consider, {})) Consider(*node.legs[position]);
  ReleaseHeld(node);
}

void Machine::Decide(Node& node, bool paired) {
  Leg& placeholder = *node.legs.front();
  placeholder.paired = false;
  if (!paired && !Admit(placeholder, OutcomesFor(node))) return;
  placeholder.paired = paired;
  if (!node.job->uses) return Expand(node, nullptr);
  node.phase = Node::kFetching;
  const RunState& run = *node.scope->run;
  Fetch fetch{run.record.id,     placeholder.job.id, placeholder.job.identity, MakeFrame(node, OutcomesFor(node)), {},
              run.spec.clearance};
  for (const Scope* scope = node.scope; scope != nullptr;) {
    fetch.callers.insert(fetch.callers.begin(), scope->instance.origin);
    scope = scope->caller != nullptr ? scope->caller->node->scope : nullptr;
  }
  effects_.fetches.push_back(std::move(fetch));
}

// What the leg needs has ended. Ends it too, unless its `if` holds.
bool Machine::Admit(Leg& leg, const Outcomes& outcomes) {
  leg.job.ready_at = now_;
  leg.job.waited_for = WaitedFor(*leg.node, outcomes);
  leg.upstream_ok = std::ranges::all_of(outcomes, &Outcome::all_succeeded);
  leg.upstream_failed = std::ranges::any_of(outcomes, &Outcome::any_failed);
  leg.replanned = true;
  try {
    if (ConditionHolds(*leg.node, outcomes)) return true;
    leg.node->scope->cancelled ? Finish(leg, Conclusion::kCancelled, "It was cancelled before it could start.")
                               : Finish(leg, Conclusion::kSkipped, WhySkipped(leg));
  } catch (const Error& error) {
    Finish(leg, Conclusion::kFailure, error.what());
  }
  return false;
}

void Machine::CompleteNode(Node& node) {
  static_cast<Outcome&>(node) = Summarise(node.legs);
  if (node.last == nullptr) node.last = EndedLast(node.needs);
  node.all_succeeded = node.result == Conclusion::kSuccess && std::ranges::all_of(node.needs, &Node::all_succeeded);
  node.any_failed = node.result == Conclusion::kFailure || std::ranges::any_of(node.needs, &Node::any_failed);
  node.phase = Node::kDone;
  for (Node* dependant : node.dependants) {
    const Pairing* pairing = dependant->paired ? dependant->PairingWith(node) : nullptr;
    if (pairing != nullptr) Wake(*dependant, pairing->unpartnered);
    if (--dependant->unmet == 0 || !dependant->pairings.empty()) Later([this, dependant] { Advance(*dependant); });
  }
  if (--node.scope->unfinished == 0) CompleteScope(*node.scope);
}

void Machine::CompleteScope(Scope& scope) {
  model::Run& run = scope.run->record;
  const bool known_already = scope.caller != nullptr ? scope.caller->stage == Stage::kDone : run.conclusion.has_value();
  if (known_already) return;
  if (std::exchange(scope.entered, false)) Release(&scope);
  scope.open = false;
  Touch(scope);
  Conclusion result = Conclusion::kSkipped;
  for (const Node* node : scope.nodes) result = Worse(result, node->result);
  if (scope.cancelled) result = Conclusion::kCancelled;
  if (scope.caller == nullptr) {
    run.status = model::Status::kCompleted;
    run.conclusion = result == Conclusion::kSkipped ? Conclusion::kSuccess : result;
    run.completed_at = now_;
    return;
  }
  std::string reason;
  try {
    scope.caller->outputs = OutputsOf(scope);
  } catch (const Error& error) {
    result = Conclusion::kFailure;
    run.reason = reason = error.what();  // users do not see the calling leg
  }
  Finish(*scope.caller, result, reason);
}

}  // namespace weft::scheduler
