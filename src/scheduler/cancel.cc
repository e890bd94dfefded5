#include <climits>

#include "scheduler/machine.h"

namespace weft::scheduler {
namespace {

// One that still waits is decided when its needs end, as in any run.
bool OutlivesCancel(Leg& leg) {
  if (leg.node->phase == Node::kWaiting || (leg.paired && leg.stage <= Stage::kAwaiting)) return true;
  try {
    return ConditionHolds(*leg.node, OutcomesFor(leg));
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void Machine::On(CancelRun& event) {
  const auto found = runs_.find(event.run);
  if (found == runs_.end()) return;
  Scope& root = *found->second->root;
  CancelScope(root, event.reason, event.force || root.cancelled);
}

void Machine::On(CancelJob& event) {
  const auto found = legs_.find(event.job);
  if (found == legs_.end()) return;
  Leg& leg = *found->second;
  const bool asked_before = leg.stopping && leg.stopping->conclusion == Conclusion::kCancelled;
  CancelLeg(leg, "The job was cancelled.", event.force || asked_before);
}

void Machine::CancelScope(Scope& scope, const std::string& reason, bool force) {
  if (scope.unfinished == 0 || (scope.cancelled && !force)) return;
  if (scope.caller == nullptr && !scope.cancelled) scope.run->record.reason = reason;
  scope.cancelled = true;
  scope.forced = force || !scope.open;  // a workflow that never started has nothing to clean up
  Touch(scope);
  for (Node* node : scope.nodes) {
    std::optional<bool> spared;
    for (Leg* leg : node->legs) {
      if (leg->stage == Stage::kDone) continue;
      if (!spared || leg->paired) spared = !scope.forced && OutlivesCancel(*leg);
      *spared ? CancelIfUnserved(*leg) : CancelLeg(*leg, reason, force);
    }
    Later([this, node] { Advance(*node); });
  }
}

void Machine::CancelLeg(Leg& leg, const std::string& reason, bool force) {
  if (leg.stage == Stage::kDone) return;
  if (leg.inner != nullptr) return CancelScope(*leg.inner, reason, force);  // whose end is the leg's
  if (leg.stage != Stage::kRunning) return Finish(leg, Conclusion::kCancelled, reason);
  leg.retries_used = INT_MAX;  // it may yet fail by itself, or have run out of time already
  Touch(leg);
  if (!leg.stopping) AskToStop(leg, Conclusion::kCancelled, reason);
  if (force) Kill(leg);
}

// A clean-up job that no runner can take would keep a cancelled run open for ever.
void Machine::CancelIfUnserved(Leg& leg) {
  if (leg.stage == Stage::kRunning && leg.inner != nullptr) {
    for (const Node* node : leg.inner->nodes) {
      for (Leg* inner : node->legs) CancelIfUnserved(*inner);
    }
  }
  if (leg.stage != Stage::kReady || !leg.node->scope->run->root->cancelled || Fleet::Serves(leg) ||
      fleet_.MayRecruitFor(leg))
    return;
  Finish(leg, Conclusion::kCancelled, "The run was cancelled. " + fleet_.WhatItLacks(leg));
}

void Machine::AskToStop(Leg& leg, Conclusion conclusion, const std::string& reason) {
  leg.stopping = Stopping{conclusion, reason, now_};
  ArmDeadline(leg);
  Touch(leg);
  effects_.stops.push_back({*leg.job.runner_name, leg.job.id, false});
}

// The job ends now, whether or not its runner is there to hear. Its slot stays taken until the runner reports.
void Machine::Kill(Leg& leg) {
  effects_.stops.push_back({*leg.job.runner_name, leg.job.id, true});
  Finish(leg, leg.stopping->conclusion, leg.stopping->reason);
}

}  // namespace weft::scheduler
