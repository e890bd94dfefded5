#include "engine/github_context.h"

#include "weft/base/text.h"

namespace weft::engine {
namespace {

using expr::Object;

std::string OwnerOf(const model::Origin& origin) { return origin.repo.substr(0, origin.repo.find('/')); }

Object Payload(const Trigger& trigger, const model::Origin& origin, const std::string& server_url) {
  Object payload{{"sender", Object{{"login", trigger.actor}}}};
  if (!trigger.inputs.members().empty()) {
    Object as_text;
    for (const auto& [name, value] : trigger.inputs.members()) as_text.Set(name, value.ToString());
    payload.Set("inputs", std::move(as_text));
  }
  if (origin.repo.empty()) return payload;
  payload.Set("ref", RefOf(origin));
  payload.Set("repository", Object{{"name", origin.repo.substr(origin.repo.find('/') + 1)},
                                   {"full_name", origin.repo},
                                   {"owner", Object{{"login", OwnerOf(origin)}, {"name", OwnerOf(origin)}}},
                                   {"html_url", server_url + "/" + origin.repo},
                                   {"clone_url", trigger.clone_url},
                                   {"default_branch", trigger.default_branch},
                                   {"fork", false}});
  if (trigger.event != "push") return payload;
  const git::Commit& commit = trigger.commit;
  const Object head{{"id", origin.sha},
                    {"message", Trim(commit.message)},
                    {"timestamp", FormatTime(commit.time)},
                    {"author", Object{{"name", commit.author_name}, {"email", commit.author_email}}}};
  payload.Merge({{"before", commit.parents.empty() ? std::string(40, '0') : commit.parents[0]},
                 {"after", origin.sha},
                 {"head_commit", head},
                 {"commits", expr::Array{head}}});
  return payload;
}

}  // namespace

expr::Value GithubContext(const Trigger& trigger, const model::Origin& origin, const Settings& settings) {
  const std::string ref = RefOf(origin);
  const std::string& server_url = trigger.link.server_url.empty() ? settings.server_url : trigger.link.server_url;
  const bool on_github = server_url == "https://github.com";
  Object payload = Payload(trigger, origin, server_url);
  payload.Merge(trigger.cause.payload);
  return Object{
      {"event_name", trigger.event},
      {"event", std::move(payload)},
      {"repository", origin.repo},
      {"repository_owner", OwnerOf(origin)},
      {"repositoryUrl", trigger.clone_url},
      {"sha", origin.sha},
      {"ref", ref},
      {"ref_name", ref.starts_with("refs/") ? ref.substr(ref.find('/', 5) + 1) : ref},
      {"ref_type", ref.starts_with("refs/tags/") ? "tag" : "branch"},
      {"ref_protected", false},
      {"head_ref", trigger.cause.head_branch.value_or("")},
      {"base_ref", trigger.cause.base_branch.value_or("")},
      {"actor", trigger.actor},
      {"triggering_actor", trigger.actor},
      {"workflow", trigger.workflow_name},
      {"workflow_ref", WorkflowRef(origin)},
      {"workflow_sha", origin.sha},
      {"run_attempt", "1"},
      {"retention_days", std::to_string(std::chrono::ceil<std::chrono::days>(settings.artifacts.age).count())},
      {"server_url", server_url},
      {"api_url", !trigger.link.api_url.empty() ? trigger.link.api_url
                  : on_github                   ? "https://api.github.com"
                                                : server_url + "/api/v3"},
      {"graphql_url", on_github ? "https://api.github.com/graphql" : server_url + "/api/graphql"}};
}

}  // namespace weft::engine
