#include <algorithm>

#include "scheduler/machine.h"

namespace weft::scheduler {

// In three passes, so that whoever held a concurrency group has it back before anyone else asks.
void Machine::On(Restored& event) {
  restoring_ = true;
  std::vector<RunState*> runs;
  runs.reserve(event.runs.size());
  for (SavedRun& saved : event.runs) {
    const model::RunId id = saved.run.id;
    try {
      runs.push_back(&Rebuild(saved));
    } catch (const std::exception& error) {
      Discard(id);
      effects_.unreadable.emplace_back(id, error.what());
    }
  }
  for (RunState* run : runs) Reclaim(*run->root);
  for (RunState* run : runs) Resume(*run->root);
  Drain();
  restoring_ = false;
}

// For a run that is half rebuilt, and so holds no group or slot yet.
void Machine::Discard(model::RunId id) {
  const RunState* run = runs_.at(id).get();
  agenda_.clear();
  std::erase_if(dirty_legs_, [&](const Leg* leg) { return leg->node->scope->run == run; });
  std::erase(dirty_runs_, run);
  for (const Leg& leg : run->legs) legs_.erase(leg.job.id);
  runs_.erase(id);
}

// Gives back the tree with its results worked out, and every scope closed.
RunState& Machine::Rebuild(SavedRun& saved) {
  RunState& run = AddRun(std::move(saved.run), std::move(saved.spec));
  static_cast<ScopeState&>(*run.root) = ParseJson(saved.state);
  std::ranges::sort(saved.jobs, {}, &model::JobRecord::place);
  std::map<std::string, Node*> nodes;
  for (model::JobRecord& record : saved.jobs) {
    // A caller sorts before the jobs that it calls, whose nodes its leg adds.
    for (size_t i = nodes.size(); i < run.nodes.size(); ++i) nodes.emplace(run.nodes[i].place, &run.nodes[i]);
    RebuildLeg(*nodes.at(record.place.substr(0, record.place.size() - PlaceDigits(0).size())), record, saved);
  }
  for (Node& node : run.nodes) {
    if (node.expanded() && node.legs.front()->paired) Link(node);
  }
  std::vector<Scope*> were_open;
  for (Scope& scope : run.scopes) {
    if (std::exchange(scope.open, false)) were_open.push_back(&scope);
  }
  // Innermost first: a caller's node looks at the results of the workflow that it called.
  for (auto scope = run.scopes.rbegin(); scope != run.scopes.rend(); ++scope) {
    for (Node* node : scope->nodes) Advance(*node);
    Drain();
  }
  for (Scope* scope : were_open) scope->entered = true;
  return run;
}

void Machine::RebuildLeg(Node& node, model::JobRecord& record, SavedRun& saved) {
  RunState& run = *node.scope->run;
  Leg& leg = AddLeg(node, std::move(record.job));
  static_cast<LegState&>(leg) = ParseJson(record.state);
  static_cast<LegPlan&>(leg) = ParseJson(record.plan);
  leg.replanned = false;
  if (leg.job.conclusion) leg.stage = Stage::kDone;  // it may have been ended without the scheduler
  now_ =
      std::max(now_, leg.job.completed_at.value_or(leg.job.started_at.value_or(leg.job.created_at)));  // as in Handle
  if (leg.callee) {
    Instance callee = *leg.callee;
    callee.workflow = saved.workflows.at(callee.origin.digest);
    leg.callee = std::make_shared<const Instance>(std::move(callee));
  }
  if (record.call) {
    leg.inner = &AddScope(run, &leg, *leg.callee);
    static_cast<ScopeState&>(*leg.inner) = leg.callee_state.value();
  } else {
    leg.counted_in = &run.record.counts.For(leg.job);
  }
  SetEstimate(leg);
  if (leg.stage == Stage::kUnexpanded) node.phase = Node::kWaiting;
  if (leg.stage == Stage::kDone) --node.unfinished;
  if (leg.stage == Stage::kGrouped) leg.stage = Stage::kHeld;
  if (leg.stage == Stage::kHeld) node.held.push_back(&leg);
  if (leg.stage == Stage::kReady || leg.stage == Stage::kRunning) ++node.admitted;
}

// Takes back the groups, slots and places in the queue that the scope and its legs had.
void Machine::Reclaim(Scope& scope) {
  if (!scope.entered) return;
  if (Groups::RuleOf(&scope) != nullptr) groups_.Join(&scope);
  for (const Node* node : scope.nodes) {
    for (Leg* leg : node->legs) {
      if (leg->stage != Stage::kReady && leg->stage != Stage::kRunning) continue;
      if (Groups::RuleOf(leg) != nullptr) groups_.Join(leg);
      if (leg->inner != nullptr) {
        Reclaim(*leg->inner);
      } else if (leg->stage == Stage::kReady) {
        Enqueue(*leg);
      } else {
        Runner& runner = fleet_.Named(*leg->job.runner_name);
        runner.token = leg->token;
        const Demand demand = DemandOf(*node, {});
        fleet_.Occupy(runner, leg->job.id,
                      {leg->job.gpus, demand.gpus.has_value(), demand.cpus, demand.memory_bytes,
                       *leg->job.started_at + leg->estimate});
        fleet_.CountAsRunning(*leg, now_);
        ExpectBack(runner, now_);  // the daemon's own absence is not held against it
        ArmDeadline(*leg);
      }
    }
  }
}

void Machine::Resume(Scope& scope) {
  if (!scope.entered) return Enter(scope);
  Open(scope);
  for (const Node* node : scope.nodes) {
    for (Leg* leg : node->legs) {
      if (leg->stage == Stage::kRunning && leg->inner != nullptr) Resume(*leg->inner);
    }
  }
}

Assign Machine::AssignmentOf(SavedRun& saved, JobId job) {
  Rebuild(saved);
  Leg& leg = *legs_.at(job);
  if (!leg.plan || leg.callee || !leg.job.ready_at || !leg.plan->fault.empty()) {
    throw Error(Error::kConflict, "job {} has nothing to run{}", job,
                leg.job.conclusion ? ": " + leg.job.reason : " yet: what it needs has not ended");
  }
  return AssignmentFor(leg);
}

}  // namespace weft::scheduler
