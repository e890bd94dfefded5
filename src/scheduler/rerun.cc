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

int NextAttempt(const std::vector<Leg*>& legs) {
  int next = 1;
  for (const Leg* leg : legs) {
    next = std::max(next, leg->job.run_attempt + 1);
    if (leg->inner == nullptr) continue;
    for (const Node* inner : leg->inner->nodes) next = std::max(next, NextAttempt(inner->legs));
  }
  return next;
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
  run.root->debug = event.debug;
  Touch(*run.root);
  if (!event.job && !event.failed_only) {
    // The first jobs are enough: all others follow them.
    for (Node* node : run.root->nodes) {
      if (node->needs.empty()) Reset(*node);
    }
    return;
  }
  // Dependants go first, so that one which is a target too gets one new attempt and not two.
  const auto keeps_its_plan = [](const Leg* leg) {
    return leg->plan && (leg->paired || (leg->plan->fault.empty() && !leg->callee));
  };
  for (Leg* leg : targets) {
    if (leg->latest && !keeps_its_plan(leg)) Reset(*leg->node);
  }
  for (Leg* leg : targets) {
    if (leg->latest) Reopen(*leg->node);
    if (leg->latest) RedoFollowers(*leg);
  }
  for (Leg* leg : targets) {
    if (leg->latest) RedoFollowers(Retry(*leg));
  }
}

// The node has work again, so all that was decided from its result is undone.
void Machine::Reopen(Node& node) {
  if (node.phase != Node::kDone) return;
  Reopen(*node.scope);
  node.phase = Node::kActive;
  ++node.scope->unfinished;
  for (Node* dependant : node.dependants) ++dependant->unmet;
  for (Node* dependant : node.dependants) {
    Pairing* pairing = dependant->paired ? dependant->PairingWith(node) : nullptr;
    pairing != nullptr ? Reopen(*dependant) : Reset(*dependant);
    if (pairing != nullptr) Redo(*dependant, pairing->unpartnered);
  }
  Later([this, &node] { Advance(node); });
}

void Machine::RedoFollowers(const Leg& leader) {
  ForEachCohort(leader, [&](Node& dependant, Cohort& cohort) { Redo(dependant, cohort); });
}

// What the cohort's followers wait for is to run again, so those that have stopped waiting do too.
void Machine::Redo(Node& node, Cohort& cohort) {
  cohort.ended = 0;
  cohort.outcome.reset();
  for (const size_t position : cohort.followers) {
    Leg& follower = *node.legs[position];
    if (follower.stage == Stage::kAwaiting) continue;
    Reopen(node);
    RedoFollowers(Retry(follower));
  }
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
  RedoFollowers(caller);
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
  // Its legs are about to be others, so whatever was paired with them starts over too.
  for (Node* dependant : node.dependants) {
    if (dependant->PairingWith(node) != nullptr) Reset(*dependant);
  }
  Reopen(node);
  if (node.legs.empty()) return;  // it is not selected
  const int attempt = NextAttempt(node.legs);
  node.paired = false;
  node.to_consider.clear();
  for (Leg* leg : std::exchange(node.legs, {})) Retire(*leg);
  node.held.clear();
  node.frame.reset();
  AddPlaceholder(node, attempt);
  Later([this, &node] { Advance(node); });
}

// The leg is no longer its job's latest attempt.
void Machine::Retire(Leg& leg) {
  leg.latest = false;
  leg.replanned = true;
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
  const bool on_runner = leg.stage == Stage::kRunning && leg.inner == nullptr;
  if (on_runner && !leg.stopping) AskToStop(leg, Conclusion::kCancelled, reason);
  if (on_runner) leg.node->scope->run->stopping.insert(&leg);
  const std::optional<Time> deadline = leg.deadline;
  Finish(leg, Conclusion::kCancelled, reason);
  if (on_runner) SetDeadline(leg, deadline);
}

// A retired attempt's runner has reported its end, or has been told to kill it.
void Machine::MarkStopped(Leg& leg) {
  RunState& run = *leg.node->scope->run;
  if (run.stopping.erase(&leg) == 0) return;
  SetDeadline(leg, std::nullopt);
  if (!run.stopping.empty()) return;
  for (const Groups::Member member : std::exchange(run.lingering, {})) Release(member);
}

// A new attempt takes the leg's place, with the same plan.
Leg& Machine::Retry(Leg& leg) {
  Node& node = *leg.node;
  const int number = NextAttempt({&leg});
  Retire(leg);
  model::Job job = leg.job;
  model::CopyProgress({.id = next_job_id_++, .run_id = job.run_id, .waited_for = job.waited_for}, job);
  job.run_attempt = number;
  job.created_at = now_;
  if (!leg.paired) job.ready_at = now_;
  Leg& attempt = AddLeg(node, std::move(job));
  node.legs.pop_back();
  node.legs[leg.position] = &attempt;
  static_cast<LegPlan&>(attempt) = leg;
  std::tie(attempt.place, attempt.position, attempt.estimate) = std::tie(leg.place, leg.position, leg.estimate);
  attempt.failed_on = model::IsFailure(leg.job.conclusion) ? leg.job.runner_name.value_or("") : "";
  attempt.stage = leg.paired ? Stage::kAwaiting : Stage::kHeld;
  leg.paired ? node.to_consider.push_back(leg.position) : node.held.push_back(&attempt);
  Touch(attempt);
  Later([this, &node] { Advance(node); });
  return attempt;
}

}  // namespace weft::scheduler
