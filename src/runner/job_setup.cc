#include "runner/job_setup.h"

#include <algorithm>

#include "runner/daemon_client.h"
#include "runner/step_run.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"

namespace weft::runner {
namespace {

void ReadDefinition(Job& job) {
  const std::string name = Path(job.assignment.origin.path).filename();
  workflow::WorkflowPtr& cached = job.slot.workflow;
  if (!cached || cached->source().name != name || cached->source().text != job.assignment.workflow) {
    workflow::Diagnostics diagnostics;
    const workflow::WorkflowPtr read = workflow::ReadWorkflow(name, job.assignment.workflow, diagnostics);
    diagnostics.ThrowIfErrors();  // only if the daemon is a later release, which knows more keys
    cached = read;
  }
  job.workflow = cached;
  job.definition = cached->FindJob(job.assignment.key);
  if (job.definition == nullptr) throw Error(Error::kInvalid, "{} has no job '{}'", name, job.assignment.key);
}

void MakeJobFolders(Job& job, const std::string& repository) {
  const Path slot = job.slot.setup.folder;
  const Path root = slot / "job";
  const std::string name = repository.empty() ? "workspace" : Path(repository).filename().string();
  job.folders = {root,
                 root / name / name,
                 root / "_temp",
                 root / "_home",
                 root / "_temp/_benchmarks",
                 root / "_files",
                 slot / "actions"};
  DiscardJobFolder(root);
  for (const Path& folder :
       {job.folders.workspace, job.folders.benchmarks, job.folders.files, Path(job.slot.setup.settings.tool_cache)}) {
    MakeFolders(folder);
  }
  if (job.confined) MakeFolders(job.folders.home);
}

void AddContexts(Job& job) {
  expr::Object github = job.contexts.Find("github")->members();
  const Path event_file = job.folders.files / "event.json";
  WriteFile(event_file, DumpJson(expr::ToJson(job.assignment.contexts["github"]["event"]), 2));
  github.Merge({{"workspace", job.folders.workspace.native()}, {"event_path", event_file.native()}});
  expr::Object runner{{"name", job.slot.setup.runner_name},
                      {"os", "Linux"},
                      {"arch", Architecture()},
                      {"environment", "self-hosted"},
                      {"temp", job.folders.temp.native()},
                      {"tool_cache", job.slot.setup.settings.tool_cache},
                      {"workspace", job.folders.workspace.parent_path().native()}};
  if (job.debug) runner.Set("debug", "1");

  job.defaults = {{"GITHUB_ACTIONS", "true"}, {"WEFT_BENCHMARKS", job.folders.benchmarks.native()}};
  for (const auto& [name, value] : github) {
    const bool exported = value.is_scalar() && name != "token" && name != "secret_source" && name != "repositoryUrl";
    if (exported) job.defaults["GITHUB_" + ToUpper(name)] = value.ToString();
  }
  for (const auto& [name, value] : runner) job.defaults["RUNNER_" + ToUpper(name)] = value.text();
  job.contexts.Merge({{"github", std::move(github)}, {"runner", std::move(runner)}});

  const model::Origin& origin = job.assignment.origin;
  job.job_context = {{"check_run_id", static_cast<double>(job.assignment.job)},
                     {"workflow_ref", model::WorkflowRef(origin)},
                     {"workflow_sha", origin.sha},
                     {"workflow_repository", origin.repo},
                     {"workflow_file_path", origin.path}};
}

// Most jobs never use it, so a forge that is down does not stop them.
void AddForgeToken(Job& job) {
  try {
    const std::string token = DaemonClient(job, [&] { return job.urge.load(); })
                                  .Ask("POST", "/forge-token", {{"ticket", job.assignment.forge_ticket}})
                                  .at("token");
    job.reporter.AddSecret(token);
    for (const auto& [context, key] : {std::pair("github", "token"), {"secrets", "GITHUB_TOKEN"}}) {
      expr::Object members = job.contexts.Find(context)->members();
      members.Set(key, token);
      job.contexts.Set(context, std::move(members));
    }
  } catch (const Error& error) {
    job.reporter.Annotate({"warning", fmt::format("This job has no GITHUB_TOKEN: {}", error.what())});
  }
}

bool AsksForHostedMachine(const Job& job) {
  return std::ranges::any_of(job.assignment.labels,
                             [](const std::string& label) { return ToLower(label).starts_with("ubuntu-"); });
}

}  // namespace

void DiscardJobFolder(const Path& root) {
  try {
    RemoveTree(root);
  } catch (const Error&) {
    std::filesystem::rename(root, root.native() + "-left-" + Hex(RandomBytes(4)));
  }
}

std::shared_ptr<Scope> SetUpJob(Job& job) {
  const expr::Value& given = job.assignment.contexts;
  for (const auto& [name, secret] : given["secrets"].members()) job.reporter.AddSecret(secret.ToString());
  job.contexts = given.members();
  job.debug = job.assignment.debug || EqualsIgnoreCase(given["vars"]["ACTIONS_STEP_DEBUG"].text(), "true");
  job.confined = job.slot.setup.enclosure == SlotSetup::kSandbox ||
                 (job.slot.setup.confine_hosted_jobs && AsksForHostedMachine(job));
  if (!job.assignment.forge_ticket.empty()) AddForgeToken(job);
  ReadDefinition(job);
  MakeJobFolders(job, given["github"]["repository"].text());
  AddContexts(job);
  for (const workflow::Diagnostic& unhonoured : workflow::FindUnhonouredKeys(*job.workflow, *job.definition)) {
    job.reporter.Annotate({"warning", unhonoured.message, "", job.assignment.origin.path, unhonoured.line});
  }

  auto scope = std::make_shared<Scope>(
      Scope{.job = job, .exports = std::make_shared<ExportsLayer>(), .origin = job.assignment.origin});
  expr::Context context{job.contexts};
  for (const workflow::Node* env : {job.workflow->env, job.definition->env}) {
    scope->exports->all.env.Merge(EvaluateEnv(env, context));
  }
  context.values.Set("env", scope->exports->all.env);
  for (const workflow::Node* defaults : {job.workflow->run_defaults, job.definition->run_defaults}) {
    const expr::Value run = workflow::Evaluate(defaults, context);
    if (!run["shell"].is_null()) job.shell = run["shell"].text();
    if (!run["working-directory"].is_null()) job.working_directory = run["working-directory"].text();
  }
  return scope;
}

}  // namespace weft::runner
