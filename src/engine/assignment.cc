#include "engine/assignment.h"

#include <span>

#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/engine/grant.h"
#include "weft/workflow/evaluate.h"

namespace weft::engine {
namespace {

constexpr std::string_view kForgeToken = "GITHUB_TOKEN";

// A called workflow has only the secrets that its caller passes, and the forge's token.
expr::Object PassDown(expr::Object secrets, std::span<const scheduler::LegFrame> callers) {
  for (const scheduler::LegFrame& caller : callers) {
    if (TextOf(caller.frame->job->secrets) == "inherit") continue;
    expr::Context context = caller.Context();
    context.values.Set("secrets", secrets);
    expr::Object passed = workflow::Evaluate(caller.frame->job->secrets, context).members();
    if (const expr::Value* token = secrets.Find(kForgeToken)) passed.Set(kForgeToken, *token);
    secrets = std::move(passed);
  }
  return secrets;
}

expr::Object KeepNamed(const expr::Object& secrets, const scheduler::Frame& frame) {
  if (secrets.empty()) return {};
  expr::Object named;
  const auto keep = [&](std::string_view name) {
    if (const expr::Value* value = secrets.Find(name)) named.Set(name, *value);
  };
  keep(kForgeToken);  // actions read it as github.token
  for (const workflow::Node* node : {frame.job->node, frame.workflow->env}) {
    workflow::ForEachReference(node, [&](const workflow::Node& /*place*/, const expr::Reference& reference) {
      if (!EqualsIgnoreCase(reference.path[0], "secrets")) return;
      reference.path.size() == 1 || reference.path[1] == "*" ? named.Merge(secrets) : keep(reference.path[1]);
    });
  }
  return named;
}

std::string TicketFor(const scheduler::Assign& assign, const Keys& keys) {
  ForgeTicket ticket{assign.job, !assign.clearance.secrets};
  for (const scheduler::LegFrame& level : assign.frames) {
    const workflow::Node* asked = workflow::PermissionsOf(*level.frame->workflow, *level.frame->job);
    ticket.permissions.push_back(workflow::Evaluate(asked, {}));
  }
  return Hex(keys.Seal(DumpJson(ticket)));
}

}  // namespace

protocol::Assignment MakeAssignment(const scheduler::Assign& assign, const Variables& variables, const Keys& keys) {
  const scheduler::Frame& own = *assign.frames.back().frame;
  const matrix::Leg& plan = *assign.frames.back().plan;
  const std::string& repo = assign.frames.front().frame->origin.repo;
  expr::Object contexts = assign.frames.back().Context().values;
  expr::Object secrets = PassDown(assign.clearance.secrets ? variables.Load(repo, "").secrets : expr::Object(),
                                  std::span(assign.frames).first(assign.frames.size() - 1));
  if (!plan.environment.empty()) {
    const VariableSet of_environment = variables.Load(repo, plan.environment);
    secrets.Merge(of_environment.secrets);
    expr::Object vars = contexts.Find("vars")->members();
    vars.Merge(of_environment.vars);
    contexts.Set("vars", std::move(vars));
  }
  const expr::Value given = assign.clearance.secrets ? KeepNamed(secrets, own) : expr::Object();
  expr::Object github = contexts.Find("github")->members();
  github.Merge({{"job", own.job->id},
                {"run_attempt", std::to_string(assign.attempt)},
                {"token", given[kForgeToken].ToString()},
                {"secret_source", assign.clearance.secrets ? "Actions" : "None"}});
  contexts.Merge({{"github", std::move(github)}, {"secrets", given}});
  return {.job = assign.job,
          .key = own.job->id,
          .time = Now(),
          .origin = own.origin,
          .labels = plan.labels,
          .ad_hoc = assign.ad_hoc,
          .contexts = std::move(contexts),
          .debug = assign.debug,
          .gpus = assign.gpus,
          .asked_for_gpus = assign.asked_for_gpus,
          .limits = CurrentLimits(),
          .forge_ticket = assign.clearance.forge_token && given[kForgeToken].is_null() ? TicketFor(assign, keys) : "",
          .foreign = assign.clearance.foreign,
          .workflow = own.workflow->source().text};
}

}  // namespace weft::engine
