#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "scheduler/fleet.h"
#include "scheduler/groups.h"
#include "scheduler/state.h"
#include "weft/scheduler/scheduler.h"

namespace weft::scheduler {

// The scheduler's state and rules. Each group of members below is in the file that it names.
class Machine {
 public:
  explicit Machine(const Options& options) : options_(options), next_job_id_(options.first_job_id) {}

  // machine.cc: an event from start to end.
  Effects Handle(Event event, Time now);
  std::optional<Time> NextDeadline() const;
  bool HasRun(model::RunId run) const { return runs_.contains(run); }
  const Fleet& fleet() const { return fleet_; }
  std::string WhyWaiting(JobId job) const;

 private:
  void Later(std::function<void()> task) { agenda_.push_back(std::move(task)); }
  void Drain();
  void Touch(Leg& leg);
  void Touch(Scope& scope);
  void Touch(RunState& run);
  void EmitRecords();

  // build.cc: making the tree.
  void On(Submitted& event);
  void On(Expanded& event);
  RunState& AddRun(model::Run record, RunSpec spec);
  Scope& AddScope(RunState& run, Leg* caller, Instance instance);
  void AddPlaceholders(Scope& scope, int attempt);
  Leg& AddLeg(Node& node, model::Job job);
  Leg& AddPlaceholder(Node& node, int attempt);
  void PlanLeg(Leg& leg, matrix::Leg plan, std::map<std::string, int>& identities);

  // graph.cc: `needs`, `if`, and the results of nodes and scopes.
  void Advance(Node& node);
  void Decide(Node& node);
  void CompleteNode(Node& node);
  void CompleteScope(Scope& scope);

  // legs.cc: a leg's way through its stages.
  void ReleaseHeld(Node& node);
  void Proceed(Leg& leg);
  void Enter(Scope& scope);
  void Open(Scope& scope);
  void Finish(Leg& leg, Conclusion conclusion, std::string reason, std::optional<Time> at = std::nullopt);
  void Withdraw(Leg& leg);

  // concurrency.cc
  void Claim(Groups::Member member);
  void Grant(Groups::Member member);
  void Release(Groups::Member member);
  void Evict(Groups::Member member, const std::string& reason);

  // runners.cc: slots, results and time-outs.
  void On(RunnerJoined& event);
  void On(RunnerPaused& event);
  void On(RunnerLeft& event);
  void On(JobFinished& event);
  void On(Tick& event);
  void On(ClockLeapt& event);
  void Enqueue(Leg& leg);
  void Dispatch();
  void EmitAssign(Leg& leg);
  void SetDeadline(Leg& leg, std::optional<Time> deadline);
  void ArmDeadline(Leg& leg);
  void ExpectBack(Runner& runner, std::optional<Time> last_heard);
  void Lose(Runner& runner, const std::set<JobId>& jobs, const std::string& reason);
  Leg* RunningOn(const Runner& runner, JobId job);

  // cancel.cc
  void On(CancelRun& event);
  void CancelScope(Scope& scope, const std::string& reason, bool force);
  void CancelLeg(Leg& leg, const std::string& reason, bool force = false);
  void AskToStop(Leg& leg, Conclusion conclusion, const std::string& reason);
  void Kill(Leg& leg);
  void CancelIfUnserved(Leg& leg);

  // rerun.cc
  void On(Rerun& event);
  void Reopen(Node& node);
  void Reopen(Scope& scope);
  void Reset(Node& node);
  void Retire(Leg& leg);
  void Retry(Leg& leg);

  // restore.cc
  void On(Restored& event);
  RunState& Rebuild(SavedRun& saved);
  void RebuildLeg(Node& node, model::JobRecord& record, SavedRun& saved);
  void Reclaim(Scope& scope);
  void Resume(Scope& scope);

  const Options options_;
  JobId next_job_id_;
  std::map<model::RunId, std::unique_ptr<RunState>> runs_;
  std::unordered_map<JobId, Leg*> legs_;
  Fleet fleet_;
  Groups groups_;
  std::set<std::pair<Time, JobId>> job_deadlines_;
  std::set<std::pair<Time, std::string>> runner_deadlines_;

  // Of the event at hand. What follows from a change goes on the agenda, so that no rule runs inside another.
  Time now_;
  bool restoring_ = false;
  Effects effects_;
  std::deque<std::function<void()>> agenda_;
  std::vector<Leg*> dirty_legs_;
  std::vector<RunState*> dirty_runs_;
};

// contexts.cc
expr::Context ScopeContext(const Scope& scope);

// These REQUIRE a node whose needs are done.
const expr::Context& ContextOf(Node& node);
Frame FrameOf(Node& node);
bool ConditionHolds(Node& node);

// The outputs that a called workflow declares. Throws InvalidFile.
expr::Value OutputsOf(const Scope& scope);

// A node's or leg's place is its parent's, and then this for its position there.
std::string PlaceDigits(size_t position);

}  // namespace weft::scheduler
