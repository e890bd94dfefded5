#include <algorithm>

#include "scheduler/machine.h"
#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/matrix/legs.h"

namespace weft::scheduler {
namespace {

std::string WithinCaller(const Node& node, const std::string& name) {
  return node.scope->caller != nullptr ? fmt::format("{} / {}", node.scope->caller->job.name, name) : name;
}

// Axes are sorted, so that moving one in the file keeps a leg's history.
std::string IdentityOf(const Node& node, const expr::Value& matrix) {
  std::vector<std::string> values;
  for (const auto& [axis, value] : matrix.members()) values.push_back(axis + "=" + DumpJson(value));
  std::ranges::sort(values);
  const std::string& above =
      node.scope->caller != nullptr ? node.scope->caller->job.identity : node.scope->run->record.path;
  return fmt::format("{}/{}{}", above, node.job->id, values.empty() ? "" : fmt::format("[{}]", fmt::join(values, ",")));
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

std::string PlaceDigits(size_t position) { return fmt::format("{:05x}", position); }

void Machine::On(Submitted& event) {
  event.run.created_at = now_;
  RunState& run = AddRun(std::move(event.run), std::move(event.spec));
  AddPlaceholders(*run.root, 1);
  Enter(*run.root);
}

RunState& Machine::AddRun(model::Run record, RunSpec spec) {
  const model::RunId id = record.id;
  RunState& run = *(runs_[id] = std::make_unique<RunState>(RunState{std::move(record), std::move(spec)}));
  run.root = &AddScope(run, nullptr, run.spec.root);
  return run;
}

// Its nodes start without legs, and one that is never given any counts as skipped.
Scope& Machine::AddScope(RunState& run, Leg* caller, Instance instance) {
  Scope& scope = run.scopes.emplace_back(Scope{.run = &run, .caller = caller, .instance = std::move(instance)});
  for (const workflow::Job& job : scope.instance.workflow->jobs) {
    scope.nodes.push_back(&run.nodes.emplace_back(
        Node{.scope = &scope,
             .job = &job,
             .place = (caller != nullptr ? caller->place : "") + PlaceDigits(scope.nodes.size()),
             .phase = Node::kActive,
             .unmet = job.needs.size()}));
  }
  for (Node* node : scope.nodes) {
    for (const size_t need : node->job->needs) {
      node->needs.push_back(scope.nodes[need]);
      scope.nodes[need]->dependants.push_back(node);
    }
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
  Leg& leg = run.legs.emplace_back(Leg{.node = &node, .job = std::move(job)});
  leg.place = node.place + PlaceDigits(node.legs.size());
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
                           .identity = IdentityOf(node, {}),
                           .run_attempt = attempt,
                           .created_at = now_});
  Touch(leg);
  return leg;
}

void Machine::PlanLeg(Leg& leg, matrix::Leg plan, std::map<std::string, int>& identities) {
  model::Job& job = leg.job;
  job.name = WithinCaller(*leg.node, plan.name);
  job.identity = IdentityOf(*leg.node, plan.matrix);
  if (const int ordinal = ++identities[job.identity]; ordinal > 1) job.identity += fmt::format("#{}", ordinal);
  if (!plan.matrix.is_null()) job.matrix = plan.matrix;
  job.labels = plan.labels;
  job.continue_on_error = plan.continue_on_error;
  leg.plan = std::move(plan);
  leg.stage = Stage::kHeld;
  leg.node->held.push_back(&leg);
  Touch(leg);
}

// The placeholder becomes the first leg, so that an id which a user has seen stays good.
void Machine::On(Expanded& event) {
  const auto found = legs_.find(event.job);
  if (found == legs_.end() || found->second->stage != Stage::kUnexpanded) return;
  Leg& placeholder = *found->second;
  Node& node = *placeholder.node;
  RunState& run = *node.scope->run;
  node.phase = Node::kActive;
  if (const size_t most = CurrentLimits().legs; run.leg_count + event.legs.size() > most + run.nodes.size()) {
    event.fault = fmt::format("With its {} the run would pass the limit of {} ('max_legs').",
                              Count(static_cast<int64_t>(event.legs.size()), "leg"), most);
  }
  if (!event.fault.empty()) return Finish(placeholder, Conclusion::kFailure, event.fault);

  const model::Job blank = placeholder.job;
  std::map<std::string, int> identities;
  for (size_t i = 0; i < event.legs.size(); ++i) {
    if (!IsSelected(run.spec.selection, event.legs[i].matrix)) continue;
    Leg* leg = &placeholder;
    if (placeholder.plan) {
      model::Job job = blank;
      job.id = next_job_id_++;
      leg = &AddLeg(node, std::move(job));
    }
    PlanLeg(*leg, std::move(event.legs[i]), identities);
    if (event.callees.empty() || !leg->plan->fault.empty()) continue;
    leg->callee = std::move(event.callees[i]);
    leg->inner = &AddScope(run, leg, *leg->callee);
    AddPlaceholders(*leg->inner, blank.run_attempt);
  }
  if (!placeholder.plan) return Finish(placeholder, Conclusion::kSkipped, "None of its legs was selected.");
  Advance(node);
}

}  // namespace weft::scheduler
