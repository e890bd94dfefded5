#include "weft/workflow/action.h"

#include "weft/base/text.h"
#include "workflow/file_schemas.h"
#include "workflow/steps.h"

namespace weft::workflow {

std::shared_ptr<const Action> ReadAction(std::string name, std::string_view bytes) {
  Diagnostics diagnostics;
  auto action = std::make_shared<Action>();
  action->document = ReadYaml(std::move(name), bytes, diagnostics);
  Node& root = action->document->root;
  Validate(root, ActionSchema(), diagnostics);
  const Node* runs = root.Find("runs");
  action->steps = ReadSteps(Find(runs, "steps"), diagnostics);
  diagnostics.ThrowIfErrors();

  const bool docker = runs->Find("image") != nullptr;
  action->kind = docker ? Action::kDocker : runs->Find("main") != nullptr ? Action::kJavaScript : Action::kComposite;
  action->runtime = ToLower(TextOf(runs->Find("using")));
  const std::string_view fitting = docker ? "docker" : action->kind == Action::kJavaScript ? "node" : "composite";
  if (!action->runtime.starts_with(fitting)) {
    runs->Find("using")->Fail(fmt::format("'using' must be '{}' for an action with these keys, not '{}'",
                                          fitting == "node" ? "node24" : fitting, action->runtime));
  }
  action->inputs = root.Find("inputs");
  action->outputs = root.Find("outputs");
  action->pre = {TextOf(runs->Find(docker ? "pre-entrypoint" : "pre")), runs->Find("pre-if")};
  action->main = {TextOf(runs->Find(docker ? "entrypoint" : "main"))};
  action->post = {TextOf(runs->Find(docker ? "post-entrypoint" : "post")), runs->Find("post-if")};
  action->image = TextOf(runs->Find("image"));
  action->args = runs->Find("args");
  action->env = runs->Find("env");
  return action;
}

}  // namespace weft::workflow
