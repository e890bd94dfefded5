// What each event leads to.
#include <algorithm>
#include <set>

#include "forge/project.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/git/graph.h"

namespace weft::forge {
namespace {

constexpr const char* kBlockingLabel = "merge blocking";

// Gitea's spellings.
std::string EventAsOnGitHub(const std::string& event) {
  const bool is_review =
      event == "pull_request_approved" || event == "pull_request_rejected" || event == "pull_request_comment";
  return is_review ? "pull_request_review" : event;
}

std::string ActionAsOnGitHub(const std::string& action) {
  static const std::map<std::string, std::string> kSpellings = {{"synchronized", "synchronize"},
                                                                {"label_updated", "labeled"},
                                                                {"label_cleared", "unlabeled"},
                                                                {"reviewed", "submitted"}};
  return kSpellings.contains(action) ? kSpellings.at(action) : action;
}

void FollowRun(Project& project, const std::string& key, expr::Object payload) {
  constexpr int kLongestChain = 3;
  const std::string action = payload.Find("action")->text();
  expr::Object ran = payload.Find("workflow_run")->members();
  const model::Run run = expr::ToJson(ran);
  const Json spec = ParseJson(project.Read().Internals(run.id).spec);
  const expr::Value event = expr::FromJson(spec.value(Json::json_pointer("/github/event"), Json()));
  const double depth = run.event == "workflow_run" ? event["depth"].ToNumber() + 1 : 1;
  if (depth > kLongestChain || spec.at("github").is_null()) return;
  const expr::Value& pull = event["pull_request"];
  const expr::Value& source = pull.is_null() ? event["repository"] : pull["head"]["repo"];
  const expr::Value own_pull = expr::Object{{"number", pull["number"]}, {"head", pull["head"]}, {"base", pull["base"]}};
  ran.Merge({{"path", ".github/workflows/" + run.path},
             {"html_url", fmt::format("{}/runs/{}", project.base_url, run.id)},
             {"repository", event["repository"]},
             {"head_repository", source},
             {"pull_requests", pull.is_null() ? expr::Array() : expr::Array{own_pull}}});
  payload.Merge({{"workflow", expr::Object{{"name", run.name}, {"path", *ran.Find("path")}}},
                 {"workflow_run", ran},
                 {"sender", event["sender"]},
                 {"depth", depth}});
  const std::shared_ptr<git::Mirror> mirror = project.Mirror();
  const git::Revision tip{git::Graph(*mirror).TipOf(mirror->DefaultBranch()), "refs/heads/" + mirror->DefaultBranch()};
  // Whoever could give that run no secrets may not have its results published with them, unless it is a pull request.
  const bool vouched = spec.at("clearance").at("secrets") == true || !pull.is_null();
  if (tip.sha.empty()) return;
  StartWorkflows(project, {{"workflow_run", action, "refs/heads/" + run.head_branch.value_or(""), run.name},
                           {tip, std::move(payload)},
                           key,
                           {vouched, vouched}});
}

// Empty for the default branch.
std::string RefOfEvent(const std::string& event, const expr::Value& payload) {
  if (event == "merge_group") return payload["merge_group"]["head_ref"].text();
  if (event == "release" && payload["action"].text() != "deleted")
    return "refs/tags/" + payload["release"]["tag_name"].text();
  const std::string& ref = payload["ref"].text();
  if (event != "create" || ref.starts_with("refs/")) return event == "create" ? ref : "";
  return (payload["ref_type"].text() == "tag" ? "refs/tags/" : "refs/heads/") + ref;
}

// The forge's own runs and statuses, and what Weft itself wrote, would only feed back.
bool StartsWorkflows(const std::string& event, const expr::Value& payload) {
  static const std::set<std::string> kNever = {"workflow_run", "workflow_dispatch", "workflow_call", "schedule",
                                               "pull_request_target"};
  const std::vector<std::string>& known = workflow::EventNames();
  return std::ranges::find(known, event) != known.end() && !kNever.contains(event) &&
         !payload["comment"]["body"].text().starts_with("<!-- weft") && !payload["release"]["draft"].Truthy();
}

}  // namespace

void NoteIssue(Project& project, const expr::Value& issue, bool deleted) {
  const auto has_label = [&](const char* name) {
    return std::ranges::any_of(issue["labels"].items(),
                               [&](const expr::Value& label) { return EqualsIgnoreCase(label["name"].text(), name); });
  };
  const bool active =
      !deleted && issue["state"].text() == "open" && issue["pull_request"].is_null() && has_label(kIncidentLabel);
  model::Incident last;
  for (const model::Incident& incident : project.Read().Incidents(project.repo, true)) {
    if (incident.issue == IdOf(issue["number"])) last = incident;
  }
  const bool was_active = last.id != 0 && !last.closed_at;
  if (!active && !was_active) return;
  const Time updated_at = ParseTime(issue["updated_at"].text());
  if (last.closed_at > updated_at) return;
  model::Incident now =
      was_active ? last
                 : model::Incident{.repo = project.repo, .issue = IdOf(issue["number"]), .opened_at = updated_at};
  std::tie(now.title, now.url, now.opened_by) =
      std::tie(issue["title"].text(), issue["html_url"].text(), issue["user"]["login"].text());
  now.blocking = has_label(kBlockingLabel);
  if (!active) now.closed_at = updated_at;
  if (Json(now) != Json(last))
    project.judge.Reconsider(project.repo, [&](store::Writer& writer) { writer.PutIncident(now); });
}

void HandleEvent(Project& project, const store::Letter& letter) {
  const std::string event = EventAsOnGitHub(letter.subject);
  expr::Object members = expr::FromJson(ParseJson(letter.body)).members();
  if (const expr::Value* action = members.Find("action")) members.Set("action", ActionAsOnGitHub(action->text()));
  if (event == "workflow_run" && letter.key.starts_with("run "))
    return FollowRun(project, letter.key, std::move(members));
  const expr::Value payload = members;
  const std::string& action = payload["action"].text();
  if (event == "push") return HandlePush(project, payload);
  if (event == "pull_request" || event.starts_with("pull_request_review")) return HandlePull(project, event, payload);
  if (event == "issues") NoteIssue(project, payload["issue"], action == "deleted" || action == "transferred");
  if (event == "issue_comment" && action == "created" && project.api && !payload["issue"]["pull_request"].is_null()) {
    if (const auto command = CommandIn(project.repo, payload["comment"], IdOf(payload["issue"]["number"])))
      project.Commit([&](store::Writer& writer) { writer.AddLetter(*command); });
  }
  if (!StartsWorkflows(event, payload) || payload["target_url"].text().starts_with(project.base_url + "/")) return;
  StartWorkflows(project, {{event, action, payload["merge_group"]["base_ref"].text()},
                           {project.Mirror()->Resolve(RefOfEvent(event, payload)), std::move(members)},
                           event + Hex(Sha256(letter.body))});
}

}  // namespace weft::forge
