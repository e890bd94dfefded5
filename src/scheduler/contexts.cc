#include <algorithm>

#include "scheduler/machine.h"
#include "weft/workflow/evaluate.h"

namespace weft::scheduler {
namespace {

expr::Value ResultsOf(const std::vector<Node*>& nodes) {
  expr::Object results;
  for (const Node* node : nodes) {
    results.Set(node->job->id, expr::Object{{"result", NameOf(node->result)}, {"outputs", node->outputs}});
  }
  return results;
}

}  // namespace

expr::Context ScopeContext(const Scope& scope) {
  return {{{"github", scope.run->spec.github}, {"inputs", scope.instance.inputs}, {"vars", scope.run->spec.vars}}};
}

const expr::Context& ContextOf(Node& node) {
  if (!node.context) {
    node.context = ScopeContext(*node.scope);
    node.context->values.Set("needs", ResultsOf(node.needs));
  }
  return *node.context;
}

Frame FrameOf(Node& node) {
  return {node.scope->instance.workflow, node.scope->instance.origin, node.job, ContextOf(node)};
}

bool ConditionHolds(Node& node) {
  expr::Context context = ContextOf(node);
  context.status = {.success = !node.scope->cancelled && std::ranges::all_of(node.needs, &Node::all_succeeded),
                    .failure = !node.scope->cancelled && std::ranges::any_of(node.needs, &Node::any_failed),
                    .cancelled = node.scope->cancelled};
  return !node.scope->forced && workflow::Holds(node.job->condition, context);
}

expr::Value OutputsOf(const Scope& scope) {
  expr::Context context = ScopeContext(scope);
  context.values.Set("jobs", ResultsOf(scope.nodes));
  expr::Object outputs;
  for (const auto& [name, output] : EntriesOf(Find(scope.instance.workflow->call, "outputs"))) {
    outputs.Set(name.text(), workflow::EvaluateText(output.Find("value"), context));
  }
  return outputs;
}

}  // namespace weft::scheduler
