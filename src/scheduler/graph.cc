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

const Leg* EndedLast(const std::vector<Node*>& nodes) {
  const Leg* last = nullptr;
  for (const Node* node : nodes) {
    if (node->last != nullptr && (last == nullptr || node->last->job.completed_at >= last->job.completed_at)) {
      last = node->last;
    }
  }
  return last;
}

// The first jobs of a called workflow wait for what their caller did.
const Leg* WaitedFor(const Node& node) {
  const Leg* last = EndedLast(node.needs);
  return last == nullptr && node.scope->caller != nullptr ? WaitedFor(*node.scope->caller->node) : last;
}

std::string WhySkipped(const Node& node) {
  const auto spoiled = std::ranges::find(node.needs, false, &Node::all_succeeded);
  const bool has_own_rule = node.job->condition != nullptr && node.job->condition->expression->calls_status();
  if (spoiled == node.needs.end() || has_own_rule) return "Its 'if' is false.";
  const Node* cause = *spoiled;
  while (cause->result == Conclusion::kSuccess) cause = *std::ranges::find(cause->needs, false, &Node::all_succeeded);
  const char* fate = cause->result == Conclusion::kFailure     ? "failed"
                     : cause->result == Conclusion::kCancelled ? "was cancelled"
                                                               : "was skipped";
  return fmt::format("It needs '{}', which {}.", cause->job->id, fate);
}

}  // namespace

// Takes the node as far as it can go now. Calling it needlessly does no harm.
void Machine::Advance(Node& node) {
  const bool replaced = node.scope->caller != nullptr && !node.scope->caller->latest;
  if (node.unmet > 0 || node.phase == Node::kDone || replaced) return;
  if (node.unfinished == 0) return CompleteNode(node);
  if (!node.scope->open) return;
  if (node.phase == Node::kWaiting) Decide(node);
  if (node.phase == Node::kActive) ReleaseHeld(node);
}

void Machine::Decide(Node& node) {
  Leg& placeholder = *node.legs.front();
  placeholder.job.ready_at = now_;
  if (const Leg* last = WaitedFor(node)) placeholder.job.waited_for = last->job.id;
  try {
    if (!ConditionHolds(node)) {
      return node.scope->cancelled
                 ? Finish(placeholder, Conclusion::kCancelled, "It was cancelled before it could start.")
                 : Finish(placeholder, Conclusion::kSkipped, WhySkipped(node));
    }
  } catch (const Error& error) {
    return Finish(placeholder, Conclusion::kFailure, error.what());
  }
  node.phase = Node::kExpanding;
  Expand expand{node.scope->run->record.id, placeholder.job.id, FrameOf(node), {}, node.scope->run->spec.clearance};
  for (const Scope* scope = node.scope; scope != nullptr;) {
    expand.callers.insert(expand.callers.begin(), scope->instance.origin);
    scope = scope->caller != nullptr ? scope->caller->node->scope : nullptr;
  }
  effects_.expansions.push_back(std::move(expand));
}

void Machine::CompleteNode(Node& node) {
  std::vector<const Leg*> by_end(node.legs.begin(), node.legs.end());
  std::ranges::stable_sort(by_end, {}, [](const Leg* leg) { return leg->job.completed_at; });
  expr::Object outputs;
  node.result = Conclusion::kSkipped;
  node.last = EndedLast(node.needs);
  for (const Leg* leg : by_end) {
    node.result = Worse(node.result, ResultOf(*leg));
    for (const auto& [name, value] : leg->outputs.members()) {
      if (!value.text().empty()) outputs.Set(name, value);
    }
    const Leg* ran = leg->inner != nullptr ? EndedLast(leg->inner->nodes) : leg->job.started_at ? leg : nullptr;
    if (ran != nullptr) node.last = ran;
  }
  node.outputs = std::move(outputs);
  node.all_succeeded = node.result == Conclusion::kSuccess && std::ranges::all_of(node.needs, &Node::all_succeeded);
  node.any_failed = node.result == Conclusion::kFailure || std::ranges::any_of(node.needs, &Node::any_failed);
  node.phase = Node::kDone;
  for (Node* dependant : node.dependants) {
    if (--dependant->unmet == 0) Later([this, dependant] { Advance(*dependant); });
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
