#include "scheduler/machine.h"

namespace weft::scheduler {

void Machine::ReleaseHeld(Node& node) {
  while (!node.held.empty()) {
    Leg& leg = *node.held.front();
    const auto limit = static_cast<size_t>(leg.plan->max_parallel);
    if (leg.stage == Stage::kHeld && limit > 0 && node.admitted >= limit) return;
    node.held.pop_front();
    if (leg.stage != Stage::kHeld) continue;  // cancelled while it waited
    if (!leg.plan->fault.empty()) {
      Finish(leg, Conclusion::kFailure, leg.plan->fault);
      continue;
    }
    ++node.admitted;
    leg.stage = Stage::kGrouped;
    Claim(&leg);
  }
}

// The leg has its concurrency group.
void Machine::Proceed(Leg& leg) {
  if (leg.inner != nullptr) {
    leg.stage = Stage::kRunning;
    Touch(leg);
    return Enter(*leg.inner);
  }
  leg.stage = Stage::kReady;
  // Held and ready look alike after a restart, unless being ready means holding a group.
  if (leg.plan->concurrency) Touch(leg);
  Enqueue(leg);
  if (restoring_) return;  // no runner has had the time to join
  if (options_.skip_unserved && !fleet_.Serves(leg)) return Finish(leg, Conclusion::kSkipped, fleet_.WhyQueued(leg));
  CancelIfUnserved(leg);
}

void Machine::Enter(Scope& scope) {
  scope.entered = true;
  Touch(scope);
  Claim(&scope);
}

// The scope has its concurrency group.
void Machine::Open(Scope& scope) {
  scope.open = true;
  Touch(scope);
  for (Node* node : scope.nodes) Later([this, node] { Advance(*node); });
}

// Gives up whatever the leg holds or waits for.
void Machine::Withdraw(Leg& leg) {
  if (leg.stage == Stage::kReady) fleet_.Dequeue(leg);
  if (leg.stage >= Stage::kGrouped) {
    --leg.node->admitted;
    Release(&leg);
  }
  SetDeadline(leg, std::nullopt);
  --leg.node->unfinished;
}

void Machine::Finish(Leg& leg, Conclusion conclusion, std::string reason, std::optional<Time> at) {
  Withdraw(leg);
  leg.stage = Stage::kDone;
  leg.job.status = model::Status::kCompleted;
  leg.job.conclusion = conclusion;
  leg.job.reason = std::move(reason);
  leg.job.completed_at = at.value_or(now_);
  Touch(leg);
  Node& node = *leg.node;
  if (model::IsFailure(conclusion) && leg.plan && leg.plan->fail_fast && !leg.job.continue_on_error) {
    const std::string cause = fmt::format("Cancelled by 'fail-fast', because '{}' failed.", leg.job.name);
    for (Leg* other : node.legs) CancelLeg(*other, cause);
  }
  Later([this, &node] { Advance(node); });
}

}  // namespace weft::scheduler
