#include <algorithm>

#include "scheduler/machine.h"
#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/matrix/legs.h"
#include "weft/model/identity.h"

namespace weft::scheduler {
namespace {

std::string WithinCaller(const Node& node, const std::string& name) {
  return node.scope->caller != nullptr ? fmt::format("{} / {}", node.scope->caller->job.name, name) : name;
}

bool IsSelected(const model::Selection& selection, const expr::Value& matrix) {
  std::map<std::string, bool> matched;
  for (const std::string& term : selection.matrix) {
    const std::string axis = ToLower(term.substr(0, term.find('=')));
    if (const auto value = matrix::AxisValue(matrix, axis))
      matched[axis] |= EqualsIgnoreCase(*value, term.substr(axis.size() + 1));
  }
  return std::ranges::all_of(matched, [](const auto& entry) { return entry.second; });
}

// The named jobs, and all that they need.
std::set<const Node*> SelectNodes(const Scope& scope) {
  const std::vector<std::string>& named = scope.run->spec.selection.jobs;
  std::vector<const Node*> pending;
  for (const Node* node : scope.nodes) {
    const auto is_this = [&](const std::string& id) { return EqualsIgnoreCase(id, node->job->id); };
    if (scope.caller != nullptr || named.empty() || std::ranges::any_of(named, is_this)) pending.push_back(node);
  }
  std::set<const Node*> selected;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (selected.insert(node).second) pending.insert(pending.end(), node->needs.begin(), node->needs.end());
  }
  return selected;
}

}  // namespace

std::string IdentityOf(const Node& node, const expr::Value& matrix) {
  const Leg* caller = node.scope->caller;
  return model::IdentityOf(caller != nullptr ? caller->job.identity : node.scope->run->record.path, node.job->id,
                           matrix);
}

void SetEstimate(Leg& leg) {
  const RunState& run = *leg.node->scope->run;
  leg.estimate = leg.callee ? LongestBelow(run, leg.job.identity) : run.spec.history->Estimate(leg.job.identity);
}

std::string PlaceDigits(size_t position) { return fmt::format("{:05x}", position); }

void Machine::On(Submitted& event) {
  if (event.run.created_at == Time()) event.run.created_at = now_;
  RunState& run = AddRun(std::move(event.run), std::move(event.spec));
  AddPlaceholders(*run.root, 1);
  Enter(*run.root);
}

RunState& Machine::AddRun(model::Run record, RunSpec spec) {
  static const auto kNoHistory = std::make_shared<const History>();
  if (!spec.history) spec.history = kNoHistory;
  const model::RunId id = record.id;
  RunState& run = *(runs_[id] = std::make_unique<RunState>(RunState{std::move(record), std::move(spec)}));
  run.root = &AddScope(run, nullptr, run.spec.root);
  return run;
}

// Its nodes start without legs, and one that is never given any counts as skipped.
Scope& Machine::AddScope(RunState& run, Leg* caller, Instance instance) {
  Scope& scope = run.scopes.emplace_back(Scope{.run = &run, .caller = caller, .instance = std::move(instance)});
  const std::string file = Path(scope.instance.origin.path).filename();
  for (const workflow::Job& job : scope.instance.workflow->jobs) {
    Node& node = run.nodes.emplace_back();
    node.scope = &scope;
    node.job = &job;
    node.place = (caller != nullptr ? caller->place : "") + PlaceDigits(scope.nodes.size());
    node.phase = Node::kActive;
    node.unmet = job.needs.size();
    // What the policy says of a call holds for the jobs that it calls.
    if (caller != nullptr) node.policy = caller->node->policy;
    node.policy.needs_leg.clear();
    node.policy.Overlay(workflow::PolicyOf(run.spec.policy, file, job.id));
    scope.nodes.push_back(&node);
  }
  for (Node* node : scope.nodes) {
    for (const size_t need : node->job->needs) {
      node->needs.push_back(scope.nodes[need]);
      scope.nodes[need]->dependants.push_back(node);
    }
    AddPairings(*node);
  }
  scope.unfinished = scope.nodes.size();
  return scope;
}

void Machine::AddPlaceholders(Scope& scope, int attempt) {
  const std::set<const Node*> selected = SelectNodes(scope);
  for (Node* node : scope.nodes) {
    if (selected.contains(node)) AddPlaceholder(*node, attempt);
  }
}

Leg& Machine::AddLeg(Node& node, model::Job job) {
  RunState& run = *node.scope->run;
  Leg& leg = run.legs.emplace_back();
  leg.node = &node;
  leg.job = std::move(job);
  leg.position = node.legs.size();
  leg.place = node.place + PlaceDigits(leg.position);
  legs_[leg.job.id] = &leg;
  node.legs.push_back(&leg);
  ++node.unfinished;
  ++run.leg_count;
  run.record.run_attempt = std::max(run.record.run_attempt, leg.job.run_attempt);
  return leg;
}

Leg& Machine::AddPlaceholder(Node& node, int attempt) {
  node.phase = Node::kWaiting;
  Leg& leg = AddLeg(node, {.id = next_job_id_++,
                           .run_id = node.scope->run->record.id,
                           .name = WithinCaller(node, matrix::BareName(*node.job, ScopeContext(*node.scope))),
                           .key = node.job->id,
                           .path = Path(node.scope->instance.origin.path).filename(),
                           .identity = IdentityOf(node, {}),
                           .run_attempt = attempt,
                           .created_at = now_});
  Touch(leg);
  return leg;
}

void Machine::SetPlan(Leg& leg, matrix::Leg plan) {
  model::Job& job = leg.job;
  job.name = WithinCaller(*leg.node, plan.name);
  if (!plan.matrix.is_null()) job.matrix = plan.matrix;
  job.labels = plan.labels;
  job.continue_on_error = plan.continue_on_error;
  leg.plan = std::make_shared<const matrix::Leg>(std::move(plan));
  leg.replanned = true;
  Touch(leg);
}

// The leg is to run. One that calls a workflow gets that workflow's jobs.
void Machine::Hold(Leg& leg, const Frame& frame) {
  leg.stage = Stage::kHeld;
  leg.node->held.push_back(&leg);
  if (!leg.callee || !leg.plan->fault.empty()) return;
  try {
    leg.callee = std::make_shared<const Instance>(BindCall(frame, *leg.plan, *leg.callee));
  } catch (const Error& error) {
    matrix::Leg faulty = *leg.plan;
    faulty.fault = error.what();
    return SetPlan(leg, std::move(faulty));
  }
  leg.inner = &AddScope(*leg.node->scope->run, &leg, *leg.callee);
  AddPlaceholders(*leg.inner, leg.job.run_attempt);
}

void Machine::On(Fetched& event) {
  const auto found = legs_.find(event.job);
  if (found == legs_.end() || found->second->stage != Stage::kUnexpanded ||
      found->second->node->phase != Node::kFetching)
    return;
  if (!event.workflow) return Finish(*found->second, Conclusion::kFailure, event.fault);
  Node& node = *found->second->node;
  Expand(node, std::make_shared<const Instance>(Instance{event.workflow, event.origin}));
  Advance(node);
}

// The placeholder becomes the first leg, so that an id which a user has seen stays good.
void Machine::Expand(Node& node, const std::shared_ptr<const Instance>& callee) {
  Leg& placeholder = *node.legs.front();
  RunState& run = *node.scope->run;
  node.phase = Node::kActive;
  const std::shared_ptr<const Frame> frame = MakeFrame(node, OutcomesFor(node));
  std::vector<matrix::Leg> plans;
  // Placeholders are not counted against the limit, and those of a called workflow are.
  const size_t legs_of_each = 1 + (callee ? callee->workflow->jobs.size() : 0);
  const size_t most = CurrentLimits().legs, spent = run.leg_count - std::min(run.leg_count, run.root->nodes.size());
  matrix::Allowance allowance{(most - std::min(most, spent)) / legs_of_each, run.bytes_left + node.bytes};
  try {
    plans = matrix::Expand(*node.job, frame->context, allowance);
  } catch (const Error& error) {
    return Finish(placeholder, Conclusion::kFailure, error.what());
  }
  if (plans.size() > allowance.legs && (callee || plans.size() > 1)) {
    return Finish(placeholder, Conclusion::kFailure,
                  fmt::format("With its {} the run would pass the limit of {} ('max_legs').",
                              Count(std::ssize(plans), "leg"), most));
  }
  node.bytes += run.bytes_left - allowance.bytes;
  run.bytes_left = allowance.bytes;

  const model::Job blank = placeholder.job;
  std::map<std::string, int> identities;
  for (matrix::Leg& plan : plans) {
    if (!IsSelected(run.spec.selection, plan.matrix)) continue;
    Leg* leg = &placeholder;
    if (placeholder.plan) {
      model::Job job = blank;
      job.id = next_job_id_++;
      leg = &AddLeg(node, std::move(job));
      std::tie(leg->paired, leg->upstream_ok, leg->upstream_failed) =
          std::tie(placeholder.paired, placeholder.upstream_ok, placeholder.upstream_failed);
    }
    std::string& identity = leg->job.identity = IdentityOf(node, plan.matrix);
    if (const int ordinal = ++identities[identity]; ordinal > 1) identity += fmt::format("#{}", ordinal);
    leg->callee = callee;
    SetEstimate(*leg);
    SetPlan(*leg, std::move(plan));
    leg->paired ? void(leg->stage = Stage::kAwaiting) : Hold(*leg, *frame);
  }
  if (!placeholder.plan) return Finish(placeholder, Conclusion::kSkipped, "None of its legs was selected.");
  if (placeholder.paired) Link(node);
  for (Node* dependant : node.dependants) {
    if (!dependant->pairings.empty()) Later([this, dependant] { Advance(*dependant); });
  }
}

}  // namespace weft::scheduler
