#include "forge/api.h"

#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/git/remote.h"

namespace weft::forge {
namespace {

std::string SlugOf(const store::Repository& repository) {
  const std::string name = git::RepositoryName(repository.url);
  return name.empty() ? repository.name : name;
}

std::string WholeSeconds(Time time) { return FormatTime(time).substr(0, 19) + "Z"; }

}  // namespace

int64_t IdOf(const expr::Value& number) {
  return number.ToNumber() > 0 && number.ToNumber() < 1e18 ? static_cast<int64_t>(number.ToNumber()) : 0;
}

Api::Api(const store::Repository& repository, const LinkSecrets& secrets, Paces& paces)
    : github_(repository.link.forge == store::Dialect::kGitHub),
      slug_(SlugOf(repository)),
      root_("/repos/" + slug_),
      app_(secrets.app_key.empty()
               ? nullptr
               : std::make_shared<App>(repository.link.api_url, slug_, repository.link.app_id, secrets.app_key)),
      client_(
          repository.link.api_url, [app = app_, token = secrets.token] { return app ? app->OwnToken() : token; },
          paces.Of(repository.link.api_url +
                       Sha256(app_ ? repository.link.app_id + slug_.substr(0, slug_.find('/')) : secrets.token),
                   github_)) {}

std::string Api::Paged(const std::string& path, net::Fields query) const {
  query.emplace_back(github_ ? "per_page" : "limit", github_ ? "100" : "50");
  return net::WithQuery(root_ + path, query);
}

void Api::ListAll(const std::string& path, net::Fields query, const Visit& visit, bool watched) {
  const auto each = [&](const expr::Value& item) {
    visit(item);
    return true;
  };
  client_.List(Paged(path, std::move(query)), each, watched);
}

void Api::CheckAccess() {
  const expr::Value rights = client_.Ask("GET", root_)["permissions"];
  const char* needed = github_ ? "push" : "admin";  // Gitea tells only admins who else may write
  if (app_ || rights[needed].Truthy() || rights[needed].is_null()) return;
  throw Error(Error::kDenied, "the token's user needs {} access to {}", github_ ? "write" : "admin", slug_);
}

bool Api::MayWrite(const std::string& login) {
  const std::string route = fmt::format("{}/collaborators/{}/permission", root_, net::EncodeComponent(login));
  const net::Reply reply = client_.Send("GET", route);
  if (reply.status == 404) return false;
  if (!reply.ok()) throw RefusalOf("GET", route, reply);
  const std::string level = ParseJson(reply.body).value("permission", "");
  return level == "write" || level == "admin" || level == "owner";
}

expr::Value Api::GetPull(int64_t number) { return client_.Ask("GET", fmt::format("{}/pulls/{}", root_, number)); }

Reviews Api::ReviewsOf(int64_t number) {
  std::map<std::string, std::string> latest;
  ListAll(fmt::format("/pulls/{}/reviews", number), {}, [&](const expr::Value& review) {
    const std::string state = review["dismissed"].Truthy() ? "DISMISSED" : review["state"].text();
    if (state == "APPROVED" || state == "DISMISSED" || state == "CHANGES_REQUESTED" || state == "REQUEST_CHANGES")
      latest[review["user"]["login"].text()] = state;
  });
  Reviews reviews;
  for (const auto& [login, state] : latest) {
    if (!login.empty() && state != "DISMISSED" && MayWrite(login))
      (state == "APPROVED" ? reviews.approving : reviews.objecting).push_back(login);
  }
  return reviews;
}

void Api::PullsSince(Time time, const Visit& visit) {
  const net::Fields query = github_ ? net::Fields{{"state", "all"}, {"sort", "updated"}, {"direction", "desc"}}
                                    : net::Fields{{"state", "all"}, {"sort", "recentupdate"}};
  const auto until_older = [&](const expr::Value& pull) {
    if (ParseTime(pull["updated_at"].text()) < time) return false;
    visit(pull);
    return true;
  };
  client_.List(Paged("/pulls", query), until_older, true);
}

void Api::CommentsSince(Time time, const Visit& visit) {
  ListAll("/issues/comments", {{"since", WholeSeconds(time)}}, visit, true);
}

void Api::IssuesSince(Time time, const Visit& visit) {
  ListAll("/issues", {{"state", "all"}, {"since", WholeSeconds(time)}}, visit, true);
}

void Api::OpenIssuesWith(const std::string& label, const Visit& visit) {
  ListAll("/issues", {{"state", "open"}, {"labels", label}}, visit);
}

// By its author too, since anyone can copy a marker.
int64_t Api::FindComment(int64_t number, const std::string& marker) {
  if (login_.empty()) login_ = app_ ? app_->Login() : client_.Ask("GET", "/user")["login"].text();
  int64_t found = 0;
  ListAll(fmt::format("/issues/{}/comments", number), {}, [&](const expr::Value& comment) {
    if (found == 0 && comment["user"]["login"].text() == login_ && comment["body"].text().starts_with(marker))
      found = IdOf(comment["id"]);
  });
  return found;
}

int64_t Api::AddComment(int64_t number, const std::string& body) {
  return IdOf(client_.Ask("POST", fmt::format("{}/issues/{}/comments", root_, number), {{"body", body}})["id"]);
}

bool Api::EditComment(int64_t id, const std::string& body) {
  const std::string route = fmt::format("{}/issues/comments/{}", root_, id);
  const net::Reply reply = client_.Send("PATCH", route, {{"body", body}});
  if (!reply.ok() && reply.status != 404) throw RefusalOf("PATCH", route, reply);
  return reply.ok();
}

void Api::SetStatus(const std::string& sha, const store::CommitStatus& status) {
  client_.Ask("POST", fmt::format("{}/statuses/{}", root_, sha), status);
}

std::optional<std::string> Api::MergePull(int64_t number, const std::string& sha, const std::string& method) {
  const std::string route = fmt::format("{}/pulls/{}/merge", root_, number), verb = github_ ? "PUT" : "POST";
  const net::Reply reply = client_.Send(
      verb, route,
      github_ ? Json{{"sha", sha}, {"merge_method", method}} : Json{{"head_commit_id", sha}, {"Do", method}});
  if (reply.ok()) return std::nullopt;
  if (reply.status != 405) throw RefusalOf(verb, route, reply);
  return net::ErrorOf(reply.status, reply.body).what();
}

void Api::ClosePull(int64_t number) {
  client_.Ask("PATCH", fmt::format("{}/pulls/{}", root_, number), {{"state", "closed"}});
}

}  // namespace weft::forge
