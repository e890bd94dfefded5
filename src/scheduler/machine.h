#pragma once

#include <deque>
#include <functional>
#include <list>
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
  explicit Machine(const Options& options) : options_(options), next_job_id_(options.first_job_id), fleet_(options_) {}

  JobId ReserveJobIds(int64_t count) { return std::exchange(next_job_id_, next_job_id_ + count); }

  // machine.cc: an event from start to end.
  Effects Handle(Event event, Time now);
  std::optional<Time> NextDeadline() const;
  bool HasRun(model::RunId run) const { return runs_.contains(run); }
  const Fleet& fleet() const { return fleet_; }
  void SetPoolNews(const std::string& pool, std::string news) { fleet_.SetNews(pool, std::move(news)); }

  // waits.cc
  std::string WhyWaiting(JobId job) const;

  // forecast.cc
  std::optional<Time> ExpectedEndOfJob(JobId job, Time now);
  std::optional<Time> ExpectedEndOfRun(model::RunId run, Time now);

  // restore.cc
  Assign AssignmentOf(SavedRun& saved, JobId job);

 private:
  void Later(std::function<void()> task) { agenda_.push_back(std::move(task)); }
  void Drain();
  void Touch(Leg& leg);
  void Touch(Scope& scope);
  void Touch(RunState& run);
  void EmitRecords();
  void RefreshForecast(RunState& run, Time now);

  // build.cc: making the tree.
  void On(Submitted& event);
  void On(Fetched& event);
  RunState& AddRun(model::Run record, RunSpec spec);
  Scope& AddScope(RunState& run, Leg* caller, Instance instance);
  void AddPlaceholders(Scope& scope, int attempt);
  Leg& AddLeg(Node& node, model::Job job);
  Leg& AddPlaceholder(Node& node, int attempt);
  void Expand(Node& node, const std::shared_ptr<const Instance>& callee);
  void SetPlan(Leg& leg, matrix::Leg plan);
  void Hold(Leg& leg, const Frame& frame);

  // graph.cc: `needs`, `if`, and the results of nodes and scopes.
  void Advance(Node& node);
  void Decide(Node& node, bool paired);
  bool Admit(Leg& leg, const Outcomes& outcomes);
  void CompleteNode(Node& node);
  void CompleteScope(Scope& scope);

  // pairing.cc
  void Wake(Node& node, const Cohort& cohort);
  void WakeFollowers(const Leg& leader);
  void Consider(Leg& leg);

  // legs.cc: a leg's way through its stages.
  void ReleaseHeld(Node& node);
  void Proceed(Leg& leg);
  void Enqueue(Leg& leg);
  void Requeue(Leg& leg);
  void Enter(Scope& scope);
  void Open(Scope& scope);
  void Finish(Leg& leg, Conclusion conclusion, std::string reason, std::optional<Time> at = std::nullopt);
  void Withdraw(Leg& leg);

  // concurrency.cc
  void Claim(Groups::Member member);
  void Grant(Groups::Member member);
  void Release(Groups::Member member);
  void Evict(Groups::Member member, const std::string& reason);

  // runners.cc: slots and results.
  void On(RunnerJoined& event);
  void On(RunnerPaused& event);
  void On(RunnerDrained& event);
  void On(RunnerLeft& event);
  void On(RunnerGone& event);
  void On(JobFinished& event);
  void Dispatch();
  void Lose(Runner& runner, const std::vector<JobId>& jobs, const std::string& reason);
  void LoseAll(Runner& runner, const std::string& reason);
  void ForgetIfGone(Runner& runner);
  Leg* RunningOn(const Runner& runner, JobId job);

  // deadlines.cc
  void On(Tick& event);
  void On(ClockLeapt& event);
  void SetDeadline(Leg& leg, std::optional<Time> deadline);
  void ArmDeadline(Leg& leg);
  void ExpectBack(Runner& runner, std::optional<Time> last_heard);

  // cancel.cc
  void On(CancelRun& event);
  void On(CancelJob& event);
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
  void MarkStopped(Leg& leg);
  Leg& Retry(Leg& leg);
  void RedoFollowers(const Leg& leader);
  void Redo(Node& node, Cohort& cohort);

  // restore.cc
  void On(Restored& event);
  void Discard(model::RunId id);
  RunState& Rebuild(SavedRun& saved);
  void RebuildLeg(Node& node, model::JobRecord& record, SavedRun& saved);
  void Reclaim(Scope& scope);
  void Resume(Scope& scope);

  const Options options_;
  JobId next_job_id_;
  std::map<model::RunId, std::unique_ptr<RunState>> runs_;
  std::list<std::unique_ptr<RunState>> ended_;  // each until it has nothing that is stopping
  std::unordered_map<JobId, Leg*> legs_;
  Fleet fleet_;
  Groups groups_;
  std::set<std::pair<Time, JobId>> job_deadlines_;  // to stop a running leg, or to let a ready one fall back
  std::set<std::pair<Time, std::string>> runner_deadlines_;
  List<Leg, &Leg::queued> queued_;  // the longest waiting first

  // Of the event at hand. What follows from a change goes on the agenda, so that no rule runs inside another.
  Time now_;
  bool restoring_ = false;
  Effects effects_;
  std::deque<std::function<void()>> agenda_;
  std::vector<Leg*> dirty_legs_;
  std::vector<RunState*> dirty_runs_;
};

// contexts.cc: what expressions see.
expr::Context ScopeContext(const Scope& scope);
Outcomes OutcomesFor(const Node& node);
std::shared_ptr<const Frame> MakeFrame(const Node& node, const Outcomes& outcomes);
bool ConditionHolds(const Node& node, const Outcomes& outcomes);  // REQUIRES: none is null
Assign AssignmentFor(Leg& leg);

// A called workflow with its inputs and concurrency group for one leg; and the outputs that it declares. Both throw.
Instance BindCall(const Frame& frame, const matrix::Leg& leg, Instance callee);
expr::Value OutputsOf(const Scope& scope);

// graph.cc
Outcome Summarise(const std::vector<Leg*>& ended);

// pairing.cc
void AddPairings(Node& node);
bool CanPair(Node& node);
void Link(Node& node);
Outcomes OutcomesFor(Leg& leg);

// Calls `visit(dependant, cohort)` for each cohort that the leg leads.
template <typename Visit>
void ForEachCohort(const Leg& leader, Visit visit) {
  for (Node* dependant : leader.node->dependants) {
    const Pairing* pairing = dependant->paired ? dependant->PairingWith(*leader.node) : nullptr;
    if (Cohort* cohort = pairing != nullptr ? pairing->of_leader[leader.position] : nullptr) visit(*dependant, *cohort);
  }
}

// chains.cc
Duration LongestBelow(const RunState& run, const std::string& identity);
Duration ChainOf(Leg& leg);
void Rethink(RunState& run, const Fleet& fleet);  // after more of its legs have been paired

// build.cc
std::string IdentityOf(const Node& node, const expr::Value& matrix);
void SetEstimate(Leg& leg);

// A node's or leg's place is its parent's, and then this for its position there.
std::string PlaceDigits(size_t position);

}  // namespace weft::scheduler
