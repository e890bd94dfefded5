#include "weft/forge/forges.h"

#include "forge/agent.h"
#include "forge/registration.h"
#include "forge/webhooks.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::forge {
namespace {

LinkSecrets SecretsOf(const engine::Engine& engine, const store::Repository& repository) {
  return ParseJson(engine.keys().Unseal(repository.link_secrets));
}

std::unique_ptr<Api> ApiOf(const engine::Engine& engine, const store::Repository& repository, Paces& paces) {
  if (repository.link.forge == store::Dialect::kNone) return nullptr;
  return std::make_unique<Api>(repository, SecretsOf(engine, repository), paces);
}

// What is there when the following begins is no news.
void NoteTheStart(store::Writer& writer, const store::Repository& now, const std::optional<store::Repository>& before,
                  const engine::Sources::Refs& refs) {
  const bool goes_on = before && before->link.polls() && now.link.polls() && git::SameRepository(before->url, now.url);
  if (goes_on) return;
  writer.StopFollowing(now.name);
  writer.PutSighting({now.name, "schedule", FormatTime(Now())});
  for (const auto& [ref, id] : now.link.polls() ? refs : engine::Sources::Refs())
    writer.PutSighting({now.name, ref, id, writer.SightingOf(now.name, ref).rewrites});
}

}  // namespace

Forges::Forges(engine::Engine& engine, judge::Judge& judge)
    : engine_(engine), judge_(judge), paces_(std::make_unique<Paces>()) {}
Forges::~Forges() = default;

std::shared_ptr<Agent> Forges::MakeAgent(const store::Repository& repository) {
  if (!repository.link.triggers() && repository.link.forge == store::Dialect::kNone) return nullptr;
  return std::make_shared<Agent>(engine_, judge_, repository, ApiOf(engine_, repository, *paces_), base_url_,
                                 on_change_);
}

std::shared_ptr<Agent> Forges::AgentOf(const std::string& repo) {
  const std::lock_guard lock(mutex_);
  const auto found = agents_.find(ToLower(repo));
  return found != agents_.end() ? found->second : nullptr;
}

void Forges::Start(std::string base_url, std::function<void()> on_change) {
  std::tie(base_url_, on_change_) = std::pair(std::move(base_url), std::move(on_change));
  const std::lock_guard lock(mutex_);
  for (const store::Repository& repository : engine_.store().Read().Repositories()) {
    if (const auto agent = agents_[ToLower(repository.name)] = MakeAgent(repository)) agent->Start();
  }
}

void Forges::Wake(const std::string& repo) {
  if (const std::shared_ptr<Agent> agent = AgentOf(repo)) agent->Wake();
}

std::string Forges::ProblemOf(const std::string& repo) {
  const std::shared_ptr<Agent> agent = AgentOf(repo);
  return agent ? agent->Problem() : "";
}

store::Repository Forges::Register(const Registration& wanted) {
  git::Remote remote = git::MakeRemote(wanted.url, {wanted.username, wanted.token, wanted.ssh_key, wanted.known_hosts});
  const std::optional<store::Repository> before = engine_.store().Read().FindRepository(wanted.name);
  store::Repository repository{before ? before->name : wanted.name, remote.url, "", wanted.shared,
                               LinkOf(wanted, remote)};
  const LinkSecrets secrets{wanted.webhook_secret,
                            wanted.forge_token.empty() ? remote.credentials.password : wanted.forge_token,
                            wanted.app_key};
  repository.link_secrets = engine_.keys().Seal(DumpJson(secrets));
  if (const std::unique_ptr<Api> api = ApiOf(engine_, repository, *paces_)) {
    api->CheckAccess();
    if (api->app() && remote.url.starts_with("http")) remote.credentials.password = api->app()->OwnToken();
  }
  const std::lock_guard one_at_a_time(registering_);
  const std::shared_ptr<Agent> old = AgentOf(repository.name);
  if (old) old->Stop();
  try {
    repository = engine_.sources().Register(repository, remote.credentials,
                                            [&](store::Writer& writer, const engine::Sources::Refs& refs) {
                                              NoteTheStart(writer, repository, before, refs);
                                            });
  } catch (const Error&) {
    if (old) old->Start();
    throw;
  }
  const std::shared_ptr<Agent> agent = MakeAgent(repository);
  if (agent) agent->LookAround();
  const std::lock_guard lock(mutex_);
  agents_[ToLower(repository.name)] = agent;
  if (agent && on_change_) agent->Start();
  return repository;
}

// A GitHub App has one URL and one secret for all its repositories.
bool Forges::Receive(const std::string& repo, const net::Fields& headers, const std::string& body) {
  const std::optional<store::Repository> addressed = engine_.store().Read().FindRepository(repo);
  const std::string secret = addressed ? SecretsOf(engine_, *addressed).webhook_secret : "";
  if (!IsSigned(headers, body, secret))
    throw Error(Error::kDenied,
                "the delivery is not signed with the webhook secret that this repository was added with");
  store::Letter letter = ReadDelivery(headers, body);
  const std::string named = std::exchange(letter.repo, "");
  const auto is_named = [&](const store::Repository& one) {
    return EqualsIgnoreCase(named, one.name) || EqualsIgnoreCase(named, git::RepositoryName(one.url));
  };
  if (named.empty() || is_named(*addressed)) letter.repo = addressed->name;
  for (const store::Repository& other :
       letter.repo.empty() ? engine_.store().Read().Repositories() : std::vector<store::Repository>()) {
    if (is_named(other) && SecretsOf(engine_, other).webhook_secret == secret) letter.repo = other.name;
  }
  if (letter.repo.empty())
    throw Error(Error::kNotFound, "the delivery is of {}, which is not registered with this secret", named);
  bool is_new = false;
  engine_.store().CheckHasRoom();
  engine_.store().Commit([&](store::Writer& writer) { is_new = writer.AddLetter(letter); });
  Wake(letter.repo);
  return is_new;
}

void Forges::Approve(const std::string& repo, int64_t number, const std::string& sha) {
  engine_.store().Commit([&](store::Writer& writer) { ApprovePull(writer, repo, number, sha); });
  Wake(repo);
}

std::string Forges::TokenFor(const engine::Grant& grant, const std::string& ticket) {
  const engine::ForgeTicket opened = ParseJson(engine_.keys().Unseal(Unhex(ticket)));
  const std::shared_ptr<Agent> agent = AgentOf(grant.origin.repo);
  if (opened.job != grant.job) throw Error(Error::kDenied, "that ticket is another job's");
  if (!agent || !agent->app()) throw Error(Error::kConflict, "{} no longer has a GitHub App", grant.origin.repo);
  return agent->app()->JobToken(opened);
}

}  // namespace weft::forge
