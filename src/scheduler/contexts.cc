#include <algorithm>

#include "scheduler/machine.h"
#include "weft/workflow/evaluate.h"
#include "weft/workflow/inputs.h"

namespace weft::scheduler {
namespace {

expr::Value ResultsOf(const std::vector<Node*>& nodes, const Outcomes& outcomes) {
  expr::Object results;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (outcomes[i] == nullptr) continue;
    results.Set(nodes[i]->job->id,
                expr::Object{{"result", NameOf(outcomes[i]->result)}, {"outputs", outcomes[i]->outputs}});
  }
  return results;
}

expr::Context ContextOf(const Node& node, const Outcomes& outcomes) {
  expr::Context context = ScopeContext(*node.scope);
  context.values.Set("needs", ResultsOf(node.needs, outcomes));
  return context;
}

std::shared_ptr<const Frame> FrameOf(Leg& leg) {
  Node& node = *leg.node;
  if (leg.paired) return MakeFrame(node, OutcomesFor(leg));
  if (!node.frame) node.frame = MakeFrame(node, OutcomesFor(node));
  return node.frame;
}

}  // namespace

expr::Context LegFrame::Context() const {
  expr::Context context = frame->context;
  plan->AddTo(context);
  return context;
}

expr::Context ScopeContext(const Scope& scope) {
  return {{{"github", scope.run->spec.github}, {"inputs", scope.instance.inputs}, {"vars", scope.run->spec.vars}}};
}

Outcomes OutcomesFor(const Node& node) {
  Outcomes outcomes(node.needs.size());
  std::ranges::transform(node.needs, outcomes.begin(),
                         [](const Node* need) { return need->phase == Node::kDone ? need : nullptr; });
  return outcomes;
}

std::shared_ptr<const Frame> MakeFrame(const Node& node, const Outcomes& outcomes) {
  const Instance& instance = node.scope->instance;
  return std::make_shared<const Frame>(Frame{instance.workflow, instance.origin, node.job, ContextOf(node, outcomes)});
}

bool ConditionHolds(const Node& node, const Outcomes& outcomes) {
  expr::Context context = ContextOf(node, outcomes);
  context.status = {.success = !node.scope->cancelled && std::ranges::all_of(outcomes, &Outcome::all_succeeded),
                    .failure = !node.scope->cancelled && std::ranges::any_of(outcomes, &Outcome::any_failed),
                    .cancelled = node.scope->cancelled};
  return !node.scope->forced && workflow::Holds(node.job->condition, context);
}

Assign AssignmentFor(Leg& leg) {
  const RunState& run = *leg.node->scope->run;
  Assign assign{leg.job.runner_name.value_or(""),
                leg.job.run_id,
                leg.job.id,
                leg.job.run_attempt,
                run.record.ad_hoc,
                run.root->debug && leg.job.run_attempt > 1,
                run.spec.clearance,
                leg.job.gpus,
                leg.node->policy.gpus.has_value()};
  for (Leg* level = &leg; level != nullptr; level = level->node->scope->caller)
    assign.frames.insert(assign.frames.begin(), {FrameOf(*level), level->plan});
  return assign;
}

Instance BindCall(const Frame& frame, const matrix::Leg& leg, Instance callee) {
  expr::Context context = frame.context;
  leg.AddTo(context);
  const expr::Value given = workflow::Evaluate(frame.job->with, context);
  try {
    callee.inputs = workflow::BindInputs(callee.workflow->call, given.members(), context);
  } catch (const workflow::InvalidFile&) {
    throw;
  } catch (const Error& error) {
    (frame.job->with != nullptr ? frame.job->with : frame.job->uses->node)->Fail(error.what());
  }
  context.values.Set("inputs", callee.inputs);
  callee.concurrency = matrix::EvaluateConcurrency(callee.workflow->concurrency, context);
  return callee;
}

expr::Value OutputsOf(const Scope& scope) {
  expr::Context context = ScopeContext(scope);
  context.values.Set("jobs", ResultsOf(scope.nodes, {scope.nodes.begin(), scope.nodes.end()}));
  expr::Object outputs;
  for (const auto& [name, output] : EntriesOf(Find(scope.instance.workflow->call, "outputs"))) {
    outputs.Set(name.text(), workflow::EvaluateText(output.Find("value"), context));
  }
  return outputs;
}

}  // namespace weft::scheduler
