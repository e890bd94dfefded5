// Looking at workflows, and starting them.
#include <algorithm>

#include "api/routes.h"
#include "api/workflows.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/git/graph.h"
#include "weft/matrix/plan.h"

namespace weft::api {
namespace {

constexpr size_t kLongestIdempotencyKey = 255;

model::RunId SubmitAsCaller(Call& call, engine::Submission submission) {
  const engine::Caller& caller = *call.caller;
  const bool is_admin = call.Role() == model::Role::kAdmin;
  const std::string_view key = net::FindField(call.request.headers, "Idempotency-Key").value_or("");
  if (key.size() > kLongestIdempotencyKey) {
    throw Error(Error::kInvalid, "an Idempotency-Key has at most {} characters", kLongestIdempotencyKey);
  }
  submission.actor = is_admin && !call.Text("actor").empty() ? call.Text("actor") : caller.name;
  submission.idempotency_key = key.empty() ? "" : fmt::format("{} {} {}", caller.name, caller.repo, key);
  submission.clearance = {.secrets = is_admin, .other_repositories = caller.repo.empty()};
  const model::RunId id = call.engine.Submit(submission);
  call.about = fmt::format("run {}", id);
  return id;
}

net::Response NewRunReply(const Call& call, model::RunId id) {
  net::Response response = CurrentRun(call, id, 201);
  response.headers.emplace_back("Location", fmt::format("{}/api/v1/runs/{}", call.base_url, id));
  return response;
}

net::Response SubmitRun(Call& call) {
  call.AllowOnly({"repo", "ref", "sha", "path", "event", "actor", "input."});
  engine::Submission submission{
      .text = call.request.body, .repo = call.WantedRepo(), .ref = call.Text("ref"), .sha = call.Text("sha")};
  for (const auto& [name, value] : call.request.query) {
    if (name == "path" && !value.empty()) submission.path = value;
    if (name == "event" && !value.empty()) submission.event = value;
    if (name.starts_with("input.")) submission.inputs.Set(name.substr(name.find('.') + 1), value);
  }
  return NewRunReply(call, SubmitAsCaller(call, std::move(submission)));
}

net::Response DispatchRun(Call& call) {
  const expr::Value wanted = call.request.body.empty() ? expr::Value() : expr::FromJson(call.Body<Json>());
  const WorkflowFiles files(call, call.Repo(), wanted["ref"].text(), true);
  return NewRunReply(call, files.Dispatch(call, call.captures.at(2), wanted["inputs"]));
}

Json InputsOf(const workflow::Workflow& workflow) {
  Json inputs = Json::array();
  for (const auto& [name, input] : EntriesOf(Find(workflow.dispatch, "inputs"))) {
    const workflow::Node *type = input.Find("type"), *usual = input.Find("default");
    inputs.push_back({{"name", name.text()},
                      {"type", type != nullptr ? type->text() : "string"},
                      {"description", TextOf(input.Find("description"))},
                      {"required", TextOf(input.Find("required")) == "true"},
                      {"default", usual != nullptr ? Json(usual->text()) : Json()},
                      {"options", TextsOf(input.Find("options"))}});
  }
  return inputs;
}

net::Response PlanWorkflow(Call& call) {
  call.AllowOnly({"path"});
  workflow::Diagnostics diagnostics;
  const workflow::WorkflowPtr read = matrix::CheckWorkflow(
      call.Text("path").empty() ? engine::Submission().path : call.Text("path"), call.request.body, diagnostics);
  diagnostics.ThrowIfErrors();
  return JsonReply({{"jobs", matrix::Plan(*read)}, {"warnings", diagnostics.Sorted()}, {"inputs", InputsOf(*read)}});
}

net::Response ListWorkflows(Call& call) {
  call.AllowOnly({"ref", "per_page", "page"});
  const WorkflowFiles files(call, call.Repo(), call.Text("ref"), true);
  Json all = Json::array();
  for (const std::string& name : files.names()) all.push_back(files.Describe(name));
  return ListReply(call, "workflows", all);
}

}  // namespace

int64_t WorkflowId(const std::string& repo, const std::string& file_name) {
  return 1 + std::stoll(Hex(Sha256(ToLower(repo) + "/" + file_name)).substr(0, 12), nullptr, 16);
}

WorkflowFiles::WorkflowFiles(const Call& call, std::string repo, const std::string& ref, bool afresh)
    : call_(call), repo_(std::move(repo)), ref_(ref), mirror_(call.engine.sources().Open(repo_, {repo_})) {
  if (call.pass.kind == Pass::kNone) {
    revision_.sha = call.judge.Resolve(repo_, ref, false);
  } else {
    if (!afresh && ref.empty()) revision_.sha = git::Graph(*mirror_).TipOf(mirror_->DefaultBranch());
    if (revision_.sha.empty()) revision_ = mirror_->Resolve(ref);
  }
  names_ = git::Graph(*mirror_).WorkflowNames(revision_.sha);
}

std::string WorkflowFiles::TextOfFile(const std::string& name) const {
  if (std::ranges::count(names_, name) == 0)
    throw Error(Error::kNotFound, "commit {:.12} has no workflow '{}'{}", revision_.sha, name,
                DidYouMean(name, names_));
  return mirror_->ReadFile(revision_.sha, ".github/workflows/" + name, CurrentLimits().file_bytes).value_or("");
}

Json WorkflowFiles::Describe(const std::string& name) const {
  Json described = {
      {"id", WorkflowId(repo_, name)},
      {"name", name},
      {"path", name},
      {"dispatchable", false},
      {"inputs", Json::array()},
      {"problem", ""},
      {"badge_url", fmt::format("{}/badges/{}/{}", call_.base_url, repo_, net::EncodeComponent(name + ".svg"))}};
  // The key would outlast the setting.
  if (!call_.engine.settings().public_read)
    described["badge_url"] =
        net::WithQuery(described["badge_url"].get<std::string>(), {{"key", call_.engine.keys().BadgeKey(repo_)}});
  if (std::ranges::count(names_, name) == 0) return described;
  try {
    const workflow::WorkflowPtr read = matrix::LoadWorkflow(name, TextOfFile(name));
    if (!read->name.empty()) described["name"] = read->name;
    described["dispatchable"] = std::ranges::count(read->events, "workflow_dispatch") > 0;
    described["inputs"] = InputsOf(*read);
  } catch (const Error& error) {
    described["problem"] = error.what();
  }
  return described;
}

model::RunId WorkflowFiles::Dispatch(Call& call, const std::string& name, const expr::Value& inputs) const {
  engine::Submission submission{.text = TextOfFile(name),
                                .path = name,
                                .repo = repo_,
                                .ref = ref_,
                                .event = "workflow_dispatch",
                                .inputs = inputs.members(),
                                .snapshot = revision_};
  if (std::ranges::count(matrix::LoadWorkflow(name, submission.text)->events, submission.event) == 0)
    throw Error(Error::kInvalid, "{} has no 'workflow_dispatch' under 'on'; `weft submit` runs any workflow", name);
  return SubmitAsCaller(call, std::move(submission));
}

Routes WorkflowRoutes() {
  return ForUsers({KeepingToRepo({"POST", "/api/v1/runs", SubmitRun, Route::kRemote, Route::kWorkflow}),
                   OnlyReading(KeepingToRepo({"POST", "/api/v1/plan", PlanWorkflow, Route::kQuery, Route::kWorkflow})),
                   {"GET", "/api/v1/repos/*/*/workflows", ListWorkflows, Route::kRemote},
                   {"POST", "/api/v1/repos/*/*/workflows/*/dispatches", DispatchRun, Route::kRemote, Route::kText}});
}

}  // namespace weft::api
