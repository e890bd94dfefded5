#include "runner/actions.h"

#include "runner/action_files.h"
#include "runner/builtin/builtin.h"
#include "runner/container/containers.h"
#include "runner/step_lifecycle.h"
#include "runner/step_list.h"
#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"

namespace weft::runner {
namespace {

using workflow::Action;

constexpr int kDeepestAction = 10;

// `with`, and the defaults for what it leaves out. All are strings.
expr::Object ActionInputs(const StepRun& run, const Action* action) {
  expr::Object inputs = workflow::Evaluate(run.step->with, run.context).members();
  for (const auto& [name, input] : EntriesOf(action != nullptr ? action->inputs : nullptr)) {
    if (inputs.Find(name.text()) == nullptr)
      inputs.Set(name.text(), workflow::EvaluateText(input.Find("default"), run.context));
  }
  return inputs;
}

void WarnOfUndeclared(const StepRun& run, const Action& action) {
  std::vector<std::string> declared;
  for (const workflow::Entry& input : EntriesOf(action.inputs)) declared.push_back(input.key.text());
  for (const workflow::Entry& input : EntriesOf(action.inputs)) {
    const std::string advice = TextOf(input.value.Find("deprecationMessage"));
    if (advice.empty() || Find(run.step->with, input.key.text()) == nullptr) continue;
    run.Warn(fmt::format("The input '{}' is deprecated: {}", input.key.text(), advice));
  }
  if (action.kind == Action::kDocker) declared.insert(declared.end(), {"args", "entrypoint"});
  WarnOfUnknownInputs(run, declared);
}

// Node.js takes one file of further authorities, and the daemon's own certificate has to join any that are there.
Path WriteAuthorities(const StepRun& run) {
  std::string others = (*run.context.values.Find("env"))["NODE_EXTRA_CA_CERTS"].text();
  if (others.empty() && run.job.slot.inherited.contains("NODE_EXTRA_CA_CERTS"))
    others = run.job.slot.inherited.at("NODE_EXTRA_CA_CERTS");
  Path file = run.job.NewFile(".pem");
  WriteFile(file, run.job.assignment.certificate + (std::filesystem::is_regular_file(others) ? ReadFile(others) : ""));
  return file;
}

// What a JavaScript or Docker action finds in its environment.
Environment ActionVariables(StepRun& run, const expr::Object& inputs) {
  Job& job = run.job;
  job.reporter.AddSecret(job.assignment.token);
  const std::string url = job.slot.setup.daemon_url + (job.slot.setup.daemon_url.ends_with('/') ? "" : "/");
  Environment variables = {{"ACTIONS_RUNTIME_TOKEN", job.assignment.token},
                           {"ACTIONS_RESULTS_URL", url},
                           {"ACTIONS_CACHE_URL", url},
                           {"ACTIONS_CACHE_SERVICE_V2", "true"}};
  if (!job.assignment.certificate.empty() && url.starts_with("https:"))
    variables["NODE_EXTRA_CA_CERTS"] = WriteAuthorities(run);
  for (const auto& [name, value] : inputs) variables["INPUT_" + ToUpper(ReplaceAll(name, " ", "_"))] = value.ToString();
  const std::lock_guard lock(job.mutex);
  for (const auto& [name, value] : job.action_states[run.key]) variables["STATE_" + name] = value.text();
  return variables;
}

// An action on too old a Node.js may pass and yet leave its work undone.
void MakeUpForOldNode(StepRun& run, std::vector<std::string>& words, const std::string& runtime) {
  const std::lock_guard lock(run.job.actions_mutex);
  std::string& version = run.job.slot.node_version;
  if (version.empty())
    RunProcess({{words[0], "--version"}, run.job.slot.inherited}, {[&](std::string_view bytes) { version += bytes; }});
  if (!version.starts_with('v') ||
      ParseInteger(version.substr(1, version.find('.') - 1)) >= ParseInteger(runtime.substr(4)))
    return;
  // Debian 12 has this one, and GitHub's cache and artifact clients use the global `crypto`.
  if (version.starts_with("v18.")) words.emplace_back("--experimental-global-webcrypto");
  if (!run.job.outdated_runtimes.insert(runtime).second) return;
  run.Warn(fmt::format(
      "This action is for {}, and runs on Node.js {}: name a newer one under 'node' in the runner's settings.", runtime,
      Trim(version)));
}

bool LacksForgeToken(const StepRun& run, const Action& action) {
  return (*run.job.contexts.Find("github"))["token"].text().empty() &&
         std::ranges::any_of(EntriesOf(action.inputs), [&](const workflow::Entry& input) {
           return Find(run.step->with, input.key.text()) == nullptr &&
                  TextOf(input.value.Find("default")).find("github.token") != std::string::npos;
         });
}

void RunJavaScript(StepRun& run, const LoadedAction& action, const std::string& script) {
  const Job& job = run.job;
  const auto named = job.slot.setup.settings.node.find(action.metadata->runtime);
  // The machine's own, and not one that an earlier step has put in the PATH.
  const std::string node =
      named != job.slot.setup.settings.node.end() ? named->second : FindProgram("node", job.slot.inherited.at("PATH"));
  std::vector<std::string> words =
      job.containers->holds_job() ? job.containers->NodeCommand(run, node) : std::vector{node};
  if (words[0].empty()) {
    run.step->uses.node->Fail(
        fmt::format("this action needs Node.js ({}), and the runner '{}' has none: install it, or name "
                    "one under 'node' in the runner's settings",
                    action.metadata->runtime, job.slot.setup.runner_name));
  }
  if (words[0] == node && named == job.slot.setup.settings.node.end() && !job.containers->holds_job())
    MakeUpForOldNode(run, words, action.metadata->runtime);
  words.push_back(action.folder / script);
  try {
    RunInJob(run, std::move(words), job.folders.workspace,
             ActionVariables(run, ActionInputs(run, action.metadata.get())));
  } catch (const StepFailed&) {
    if (LacksForgeToken(run, *action.metadata))
      run.Log("This action was given no token: github.token is empty unless there is a secret named GITHUB_TOKEN.");
    throw;
  }
}

void RunDocker(StepRun& run, const LoadedAction& action, const std::string& entrypoint) {
  const Action* metadata = action.metadata.get();
  const expr::Value inputs = ActionInputs(run, metadata);
  ContainerStep step{.image = metadata != nullptr ? metadata->image : run.step->uses.node->text(),
                     .folder = action.folder,
                     .entrypoint = entrypoint.empty() ? inputs["entrypoint"].text() : entrypoint,
                     .arguments = SplitWords(inputs["args"].text()),
                     .environment = ActionVariables(run, inputs.members())};
  if (metadata != nullptr) {
    expr::Context context = run.context;
    context.values.Set("inputs", inputs);
    if (metadata->args != nullptr) step.arguments.clear();
    const expr::Value arguments = workflow::Evaluate(metadata->args, context);
    for (const expr::Value& argument : arguments.items()) step.arguments.push_back(argument.text());
    for (const auto& [name, value] : EvaluateEnv(metadata->env, context))
      step.fallback_environment[name] = value.text();
  }
  run.job.containers->RunStep(run, step);
}

void RunStage(StepRun& run, const LoadedAction& action, const Action::Stage& stage) {
  (action.metadata->kind == Action::kDocker ? RunDocker : RunJavaScript)(run, action, stage.entry);
}

ExtraStep StageStep(const std::shared_ptr<Scope>& scope, const workflow::Step& step, const LoadedAction& action,
                    bool is_pre) {
  const Action::Stage& stage = is_pre ? action.metadata->pre : action.metadata->post;
  return {.scope = scope,
          .step = &step,
          .name = (is_pre ? "Pre " : "Post ") + DefaultStepName(step),
          .condition = stage.condition,
          .run = [action, &stage](StepRun& run) { RunStage(run, action, stage); }};
}

// Once for each use, whether its pre or its main stage comes first.
void OwePostStage(StepRun& run, const LoadedAction& action) {
  if (action.metadata->post.entry.empty()) return;
  const std::lock_guard lock(run.job.mutex);
  const auto same_use = [&](const ExtraStep& owed) { return StepKey(*owed.scope, owed.step) == run.key; };
  const auto owed = std::ranges::find_if(run.job.post_steps, same_use);
  ExtraStep post = StageStep(run.scope, *run.step, action, false);
  owed != run.job.post_steps.end() ? void(*owed = std::move(post)) : run.job.post_steps.push_back(std::move(post));
}

std::shared_ptr<Scope> CompositeScope(const Scope& outer, const workflow::Step& step, const LoadedAction& action) {
  if (outer.depth >= kDeepestAction) {
    step.uses.node->Fail(fmt::format("actions are nested past the limit of {} levels; does '{}' use itself?",
                                     kDeepestAction, step.uses.node->text()));
  }
  return std::make_shared<Scope>(Scope{.job = outer.job,
                                       .exports = outer.exports,
                                       .origin = action.origin,
                                       .action = action,
                                       .env = outer.env,
                                       .key = StepKey(outer, &step),
                                       .depth = outer.depth + 1});
}

void RunComposite(StepRun& run, const LoadedAction& action) {
  const std::shared_ptr<Scope> scope = CompositeScope(*run.scope, *run.step, action);
  scope->inputs = ActionInputs(run, action.metadata.get());
  scope->env.Merge(run.env);
  scope->number = run.number;
  scope->deadline = run.deadline;
  scope->caller_stopping = [&run] { return run.urge() != Urge::kGo; };
  RunStepList(scope, action.metadata->steps);
  scope->caller_stopping = nullptr;
  for (const auto& [name, output] : EntriesOf(action.metadata->outputs)) {
    run.outputs.Set(name.text(), workflow::EvaluateText(output.Find("value"), scope->Context()));
  }
  run.Checkpoint();
  if (scope->failed) throw StepFailed(scope->fault);
}

// A composite action's inputs, as far as they can be known before any step has run.
expr::Value EarlyInputs(const std::shared_ptr<Scope>& scope, const workflow::Step& step, const Action& action) {
  try {
    return ActionInputs({.job = scope->job, .scope = scope, .step = &step, .context = scope->Context()}, &action);
  } catch (const Error&) {
    return expr::Object();
  }
}

}  // namespace

std::vector<ExtraStep> PrepareActions(const std::shared_ptr<Scope>& scope, const std::vector<workflow::Step>& steps) {
  std::vector<ExtraStep> pre_steps;
  const auto append = [&](const std::vector<ExtraStep>& more) {
    pre_steps.insert(pre_steps.end(), more.begin(), more.end());
  };
  for (const workflow::Step& step : steps) {
    append(PrepareActions(scope, step.parallel));
    const bool fetched = step.uses.kind == workflow::Uses::kRemote || step.uses.kind == workflow::Uses::kSibling;
    if (!fetched || FindBuiltin(step.uses) != nullptr) continue;
    try {
      const LoadedAction action = LoadAction(*scope, step.uses, [&job = scope->job] { return job.urge.load(); });
      if (action.metadata->kind == Action::kComposite) {
        const std::shared_ptr<Scope> inner = CompositeScope(*scope, step, action);
        inner->inputs = EarlyInputs(scope, step, *action.metadata);
        append(PrepareActions(inner, action.metadata->steps));
      } else if (!action.metadata->pre.entry.empty()) {
        ExtraStep& pre = pre_steps.emplace_back(StageStep(scope, step, action, true));
        pre.run = [action, stage = std::move(pre.run)](StepRun& run) {
          OwePostStage(run, action);
          stage(run);
        };
      }
    } catch (const Error&) {
      if (step.condition == nullptr) throw;  // otherwise it may never be needed, and fails its step if it is
    }
  }
  return pre_steps;
}

void RunAction(StepRun& run) {
  const workflow::Uses& uses = run.step->uses;
  std::string heading = "##[group]Run " + uses.node->text();
  const expr::Value with = workflow::Evaluate(run.step->with, run.context);
  for (const auto& [name, value] : with.members()) heading += fmt::format("\n  {}: {}", name, Trim(value.text()));
  run.Log(heading + "\n##[endgroup]");
  if (const Builtin* builtin = FindBuiltin(uses)) return RunBuiltin(*builtin, run, with);
  if (uses.kind == workflow::Uses::kImage) return RunDocker(run, {}, "");

  const LoadedAction action = LoadAction(*run.scope, uses, run.urge);
  WarnOfUndeclared(run, *action.metadata);
  if (action.metadata->kind == Action::kComposite) return RunComposite(run, action);
  if (action.local && !action.metadata->pre.entry.empty())
    run.Warn("The 'pre' of a local action does not run, as on GitHub.");
  OwePostStage(run, action);
  RunStage(run, action, action.metadata->main);
}

}  // namespace weft::runner
