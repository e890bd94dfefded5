#include <algorithm>

#include "scheduler/machine.h"

namespace weft::scheduler {
namespace {

bool IsTarget(const Rerun& event, const model::Job& job) {
  if (event.job) return job.id == *event.job;
  return model::IsFailure(job.conclusion) || job.conclusion == Conclusion::kCancelled;
}

// Throws unless there is something to run again.
void CheckTargets(const Rerun& event, const std::vector<const model::Job*>& latest) {
  const auto target = std::ranges::find_if(latest, [&](const model::Job* job) { return IsTarget(event, *job); });
  if (event.job && target == latest.end()) {
    throw Error(Error::kConflict, "job {} has been rerun already; rerun its latest attempt", *event.job);
  }
  if (event.job && !(*target)->conclusion) throw Error(Error::kConflict, "job {} has not ended yet", *event.job);
  if (event.failed_only && target == latest.end()) throw Error(Error::kConflict, "run {} has no failed job", event.run);
}

void CheckRerun(const Rerun& event, const RunState* live) {
  std::vector<const model::Job*> latest;
  if (live == nullptr) {
    for (const model::JobRecord& record : event.saved.value().jobs) {
      if (!record.call) latest.push_back(&record.job);
    }
  } else if (live->root->cancelled || (!event.job && !event.failed_only)) {
    throw Error(Error::kConflict, "run {} has not ended yet; {}", event.run,
                live->root->cancelled ? "it is being cancelled" : "cancel it first, or rerun just its failed jobs");
  } else {
    for (const Leg& leg : live->legs) {
      if (leg.latest && leg.inner == nullptr) latest.push_back(&leg.job);
    }
  }
  CheckTargets(event, latest);
}

void CheckNotUnwinding(const Scope& scope) {
  if (scope.caller == nullptr) return;
  if (scope.cancelled && scope.unfinished > 0) {
    throw Error(Error::kConflict, "'{}' is being cancelled; rerun it when it has ended", scope.caller->job.name);
  }
  CheckNotUnwinding(*scope.caller->node->scope);
}

int NextAttempt(const Node& node) {
  int attempt = 0;
  for (const Leg* leg : node.legs) {
    attempt = std::max(attempt, leg->job.run_attempt);
    if (leg->inner == nullptr) continue;
    for (const Node* inner : leg->inner->nodes) attempt = std::max(attempt, NextAttempt(*inner) - 1);
  }
  return attempt + 1;
}

}  // namespace

void Machine::On(Rerun& event) {
  const auto found = runs_.find(event.run);
  CheckRerun(event, found != runs_.end() ? found->second.get() : nullptr);
  RunState& run = found != runs_.end() ? *found->second : Rebuild(*event.saved);
  std::vector<Leg*> targets;
  for (Leg& leg : run.legs) {
    if (leg.latest && leg.inner == nullptr && IsTarget(event, leg.job)) targets.push_back(&leg);
  }
  for (const Leg* leg : targets) CheckNotUnwinding(*leg->node->scope);
  if (!event.job && !event.failed_only) {
    // The first jobs are enough: all others follow them.
    for (Node* node : run.root->nodes) {
      if (node->needs.empty()) Reset(*node);
    }
    return;
  }
  // Dependants go first, so that one which is a target too gets one new attempt and not two.
  for (Leg* leg : targets) {
    if (leg->latest) Reopen(*leg->node);
  }
  for (Leg* leg : targets) {
    if (leg->latest) leg->plan && leg->plan->fault.empty() ? Retry(*leg) : Reset(*leg->node);
  }
}

// The node has work again, so all that was decided from its result is undone.
void Machine::Reopen(Node& node) {
  if (node.phase != Node::kDone) return;
  Reopen(*node.scope);
  node.phase = Node::kActive;
  ++node.scope->unfinished;
  for (Node* dependant : node.dependants) {
    if (dependant->unmet++ == 0) Reset(*dependant);
  }
  Later([this, &node] { Advance(node); });
}

void Machine::Reopen(Scope& scope) {
  if (scope.unfinished > 0) return;
  scope.cancelled = scope.forced = false;
  Touch(scope);
  if (scope.caller == nullptr) {
    model::Run& run = scope.run->record;
    run.status = model::Status::kQueued;
    run.conclusion.reset();
    run.completed_at.reset();
    run.reason.clear();
    return Later([this, &scope] { Enter(scope); });
  }
  Leg& caller = *scope.caller;
  Reopen(*caller.node);
  caller.stage = Stage::kHeld;
  caller.job.status = model::Status::kQueued;
  caller.job.conclusion.reset();
  caller.node->held.push_back(&caller);
  ++caller.node->unfinished;
  Later([this, &caller] { Advance(*caller.node); });
}

// The node starts over from its `if`.
void Machine::Reset(Node& node) {
  if (node.phase == Node::kWaiting && node.unfinished > 0) return;
  Reopen(node);
  if (node.legs.empty()) return;  // it is not selected
  const int attempt = NextAttempt(node);
  for (Leg* leg : std::exchange(node.legs, {})) Retire(*leg);
  node.held.clear();
  node.context.reset();
  AddPlaceholder(node, attempt);
  Later([this, &node] { Advance(node); });
}

// The leg is no longer its job's latest attempt.
void Machine::Retire(Leg& leg) {
  leg.latest = false;
  --leg.node->scope->run->leg_count;
  Touch(leg);
  if (leg.inner != nullptr) {
    for (const Node* node : leg.inner->nodes) {
      for (Leg* inner : node->legs) Retire(*inner);
    }
    if (std::exchange(leg.inner->entered, false)) Release(leg.inner);
  }
  if (leg.stage == Stage::kDone) return;
  const std::string reason = "A job that it needs was rerun.";
  if (leg.stage == Stage::kRunning && leg.inner == nullptr && !leg.stopping)
    AskToStop(leg, Conclusion::kCancelled, reason);
  Finish(leg, Conclusion::kCancelled, reason);
}

// A new attempt takes the leg's place, with the same plan.
void Machine::Retry(Leg& leg) {
  Node& node = *leg.node;
  Retire(leg);
  model::Job job = leg.job;
  job.id = next_job_id_++;
  ++job.run_attempt;
  job.status = model::Status::kQueued;
  job.conclusion.reset();
  job.reason.clear();
  job.runner_name.reset();
  job.ready_at = job.created_at = now_;
  job.started_at = job.completed_at = std::nullopt;
  Leg& attempt = AddLeg(node, std::move(job));
  node.legs.pop_back();
  attempt.place = leg.place;
  *std::ranges::lower_bound(node.legs, leg.place, {}, &Leg::place) = &attempt;
  attempt.plan = leg.plan;
  attempt.stage = Stage::kHeld;
  node.held.push_back(&attempt);
  Touch(attempt);
  Later([this, &node] { Advance(node); });
}

}  // namespace weft::scheduler
