#include "engine/intake.h"

#include <algorithm>

#include "engine/github_context.h"
#include "weft/base/crypto.h"
#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/matrix/plan.h"
#include "weft/workflow/evaluate.h"
#include "weft/workflow/inputs.h"

namespace weft::engine {
namespace {

constexpr std::string_view kBranches = "refs/heads/";

git::Revision ResolveSubmitted(const Submission& submission, git::Mirror& mirror) {
  if (submission.snapshot) return *submission.snapshot;
  if (submission.cause) return submission.cause->revision;
  if (submission.sha.empty()) return mirror.Resolve(submission.ref);
  try {
    git::Revision named = submission.ref.empty() ? git::Revision() : mirror.Resolve(submission.ref);
    if (named.sha == submission.sha) return named;
  } catch (const Error& error) {
    if (error.kind() != Error::kNotFound) throw;  // the commit may be on the remote under another name
  }
  return mirror.Resolve(submission.sha);
}

bool IsCommitsOwn(const git::Mirror& mirror, const model::Origin& origin, const Submission& submission,
                  const workflow::Workflow& workflow) {
  const auto own = mirror.ReadFile(origin.sha, origin.path, CurrentLimits().file_bytes);
  return !submission.edited && (own == submission.text || own == workflow.source().text);
}

// An explicit submission may give inputs under any event. A workflow that only ever runs with inputs gets its defaults.
expr::Value BindSubmittedInputs(const Submission& submission, const workflow::Workflow& workflow,
                                const expr::Context& context) {
  const auto takes_inputs = [](const std::string& event) {
    return event == "workflow_call" || event == "workflow_dispatch";
  };
  const bool meant = takes_inputs(submission.event) || !submission.inputs.empty();
  if (!meant && !std::ranges::all_of(workflow.events, takes_inputs)) return expr::Object();
  const bool as_call =
      submission.event == "workflow_call" || (workflow.dispatch == nullptr && submission.event != "workflow_dispatch");
  return workflow::BindInputs(as_call ? workflow.call : workflow.dispatch, submission.inputs, context, meant);
}

void PlaceRun(model::Run& run, const git::Revision& revision, const std::optional<Cause>& cause) {
  run.head_sha = revision.sha;
  if (revision.ref.starts_with(kBranches)) run.head_branch = revision.ref.substr(kBranches.size());
  if (!cause || !cause->head_sha) return;
  std::tie(run.head_sha, run.head_branch, run.base_branch, run.base_sha) =
      std::tie(cause->head_sha, cause->head_branch, cause->base_branch, cause->base_sha);
}

void CheckEvent(const std::string& event) {
  const std::vector<std::string>& known = workflow::EventNames();
  if (std::ranges::find(known, event) != known.end()) return;
  throw Error(Error::kInvalid, "there is no event '{}'{}", event, DidYouMean(event, known));
}

}  // namespace

std::string DigestOf(const workflow::Workflow& workflow) { return Hex(Sha256(workflow.source().text)); }

Draft PrepareRun(const Submission& submission, const Settings& settings, Sources& sources, const Variables& variables) {
  const std::string file_name = Path(submission.path).filename();
  if (file_name.empty()) throw Error(Error::kInvalid, "'path' must be the workflow's file name, such as ci.yml");
  CheckEvent(submission.event);
  const workflow::WorkflowPtr workflow = matrix::LoadWorkflow(file_name, submission.text);
  model::Origin origin{.path = ".github/workflows/" + file_name, .digest = DigestOf(*workflow)};
  model::Run run{.name = workflow->name.empty() ? file_name : workflow->name,
                 .path = file_name,
                 .event = submission.event,
                 .actor = submission.actor,
                 .ad_hoc = true};
  bool repositorys_own = false;
  std::vector<workflow::PolicyRule> policy;
  Trigger trigger{.event = submission.event,
                  .actor = submission.actor,
                  .workflow_name = workflow->name.empty() ? origin.path : run.name};
  if (!submission.repo.empty()) {
    run.repo = origin.repo = sources.RegisteredName(submission.repo);
    const std::shared_ptr<git::Mirror> mirror = sources.Open(origin.repo, {origin.repo});
    const git::Revision revision = ResolveSubmitted(submission, *mirror);
    std::tie(origin.sha, origin.ref) = std::tie(revision.sha, revision.ref);
    PlaceRun(run, revision, submission.cause);
    run.ad_hoc = !IsCommitsOwn(*mirror, origin, submission, *workflow);
    // Anyone who can open a pull request can put a commit into the mirror.
    const bool unrestricted = submission.clearance.secrets && submission.clearance.other_repositories;
    repositorys_own =
        !run.ad_hoc && !submission.cause && (unrestricted || run.head_branch || mirror->IsPublished(origin.sha));
    if (const auto text = mirror->ReadFile(origin.sha, workflow::kPolicyPath, CurrentLimits().file_bytes)) {
      policy = workflow::ReadPolicy(workflow::kPolicyPath, *text).jobs;
    }
    trigger.commit = mirror->Describe(origin.sha);
    trigger.default_branch = mirror->DefaultBranch();
    trigger.clone_url = mirror->remote().url;
    trigger.link = sources.LinkOf(origin.repo);
    trigger.cause = submission.cause.value_or(Cause());
    if (run.base_sha) trigger.commit = mirror->Describe(*run.head_sha);
  } else if (!submission.ref.empty() || !submission.sha.empty()) {
    throw Error(Error::kInvalid, "a ref needs a repository: give 'repo' too");
  }
  std::string_view message = trigger.commit.message;
  run.display_title = message.empty() ? run.name : TakeLine(message);

  const expr::Value vars = variables.Load(origin.repo, "").vars;
  const expr::Context for_defaults{{{"github", GithubContext(trigger, origin, settings)}, {"vars", vars}}};
  trigger.inputs = BindSubmittedInputs(submission, *workflow, for_defaults);
  // Whoever may submit can make any other run do anything, so it gets no more than they have themselves.
  scheduler::Clearance clearance = repositorys_own ? scheduler::Clearance() : submission.clearance;
  clearance.forge_token = !trigger.link.app_id.empty() && (clearance.secrets || submission.cause);
  return {std::move(run),
          {.root = {workflow, origin, trigger.inputs},
           .github = GithubContext(trigger, origin, settings),
           .vars = vars,
           .selection = submission.selection,
           .clearance = clearance,
           .policy = std::move(policy)}};
}

Draft PrepareRefusal(const Submission& submission, const std::string& reason) {
  model::Run run{.name = submission.path,
                 .display_title = submission.path,
                 .path = submission.path,
                 .event = submission.event,
                 .actor = submission.actor,
                 .repo = submission.repo,
                 .status = model::Status::kCompleted,
                 .conclusion = model::Conclusion::kFailure,
                 .reason = reason,
                 .created_at = Now()};
  run.completed_at = run.created_at;
  PlaceRun(run, submission.cause.value().revision, submission.cause);
  return {std::move(run)};
}

scheduler::Submitted NumberRun(Draft draft, model::RunId id, int run_number) {
  auto& [run, spec] = draft;
  run.id = id;
  run.run_number = run_number;
  if (run.conclusion) return {std::move(run), std::move(spec)};
  run.created_at = Now();
  expr::Object github = spec.github.members();
  github.Set("run_id", std::to_string(id));
  github.Set("run_number", std::to_string(run_number));
  spec.github = std::move(github);
  spec.group_space = run.ad_hoc ? fmt::format("run {}", id) : ToLower(*run.repo);
  if (spec.clearance.foreign) spec.group_space += " " + spec.root.origin.ref;  // or it could cancel a release

  const expr::Context context{{{"github", spec.github}, {"inputs", spec.root.inputs}, {"vars", spec.vars}}};
  spec.root.concurrency = matrix::EvaluateConcurrency(spec.root.workflow->concurrency, context);
  const std::string title(Trim(workflow::EvaluateText(spec.root.workflow->run_name, context)));
  if (!title.empty()) run.display_title = title;
  return {std::move(run), std::move(spec)};
}

}  // namespace weft::engine
