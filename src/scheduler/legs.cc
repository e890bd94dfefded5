#include "scheduler/machine.h"

namespace weft::scheduler {
namespace {

// Not for ever, since the job may be what brings its machines down.
bool IsForgiven(const Leg& leg) {
  constexpr int kMostPreemptions = 5;
  return leg.preempted && leg.preemptions < kMostPreemptions;
}

bool HasRetryLeft(const Leg& leg) {
  if ((!IsForgiven(leg) && leg.retries_used >= leg.node->policy.retries.value_or(0)) || !leg.job.started_at ||
      !leg.latest)
    return false;
  for (const Leg* level = &leg; level != nullptr; level = level->node->scope->caller) {
    if (level->node->scope->cancelled) return false;
  }
  return true;
}

}  // namespace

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
  if (options_.skip_unserved && !Fleet::Serves(leg)) return Finish(leg, Conclusion::kSkipped, fleet_.WhatItLacks(leg));
  CancelIfUnserved(leg);
}

void Machine::Enqueue(Leg& leg) {
  fleet_.Enqueue(leg, ChainOf(leg), now_);
  leg.queued_at = now_;
  queued_.push_back(leg);
  if (const auto delay = FallbackDelay(leg.job.labels, options_.pools)) SetDeadline(leg, now_ + *delay);
}

void Machine::Requeue(Leg& leg) {
  fleet_.Dequeue(leg, now_);
  fleet_.Enqueue(leg, ChainOf(leg), now_);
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
  if (leg.stage == Stage::kReady) fleet_.Dequeue(leg, now_);
  if (leg.stage == Stage::kRunning && leg.lane != nullptr)
    fleet_.CountAsEnded(leg, fleet_.Find(*leg.job.runner_name), now_);
  leg.queued.unlink();
  if (leg.stage >= Stage::kGrouped) {
    --leg.node->admitted;
    Release(&leg);
  }
  SetDeadline(leg, std::nullopt);
  --leg.node->unfinished;
}

void Machine::Finish(Leg& leg, Conclusion conclusion, std::string reason, std::optional<Time> at) {
  const bool tries_again = model::IsFailure(conclusion) && HasRetryLeft(leg);
  Withdraw(leg);
  leg.stage = Stage::kDone;
  leg.job.status = model::Status::kCompleted;
  leg.job.conclusion = conclusion;
  leg.job.reason = std::move(reason);
  leg.job.completed_at = at.value_or(now_);
  Touch(leg);
  if (tries_again) {
    Leg& attempt = Retry(leg);
    attempt.retries_used = leg.retries_used + (IsForgiven(leg) ? 0 : 1);
    attempt.preemptions = leg.preemptions + (IsForgiven(leg) ? 1 : 0);
    return;
  }
  Node& node = *leg.node;
  if (leg.latest && leg.plan) WakeFollowers(leg);
  if (model::IsFailure(conclusion) && leg.plan && leg.plan->fail_fast && !leg.job.continue_on_error) {
    const std::string cause = fmt::format("{}, because '{}' failed.", model::kByFailFast, leg.job.name);
    for (Leg* other : node.legs) CancelLeg(*other, cause);
  }
  Later([this, &node] { Advance(node); });
}

}  // namespace weft::scheduler
