#include "api/routes.h"
#include "weft/base/text.h"

namespace weft::api {
namespace {

Json RepositoryDocument(const Call& call, const store::Repository& repository) {
  Json document = {{"name", repository.name}, {"url", repository.url}, {"shared", repository.shared}};
  document.update(Json(repository.link));
  document["webhook_url"] = repository.link.webhook ? Json(call.base_url + "/webhooks/" + repository.name) : Json();
  document["problem"] = call.forges.ProblemOf(repository.name);
  return document;
}

net::Response AddRepository(Call& call) {
  const auto wanted = call.Body<forge::Registration>();
  call.about = wanted.name;
  if (wanted.name.empty() || wanted.url.empty())
    throw Error(Error::kInvalid, "a repository needs a 'name' and a 'url'");
  try {
    return JsonReply(RepositoryDocument(call, call.forges.Register(wanted)), 201);
  } catch (const Error& error) {
    // A remote that is missing or refuses is a fault in this request, and says nothing of the caller's own token.
    throw error.kind() == Error::kSystem || error.kind() == Error::kFull ? error
                                                                         : Error(Error::kInvalid, "{}", error.what());
  }
}

net::Response ListRepositories(Call& call) {
  Json all = Json::array();
  for (const store::Repository& repository : call.Read().Repositories()) {
    if (call.caller->Reaches(repository.name)) all.push_back(RepositoryDocument(call, repository));
  }
  return ListReply(call, "repositories", all);
}

Routes VariableRoutes(const char* kind, bool secret) {
  const auto addressed = [secret](const Call& call) {
    call.AllowOnly({"environment"});
    return store::Variable{call.Repo(), call.Text("environment"), secret, call.captures.at(2)};
  };
  const auto list = [kind, secret](Call& call) {
    Json all = Json::array();
    for (const store::Variable& variable : call.Read().Variables(call.Repo())) {
      if (variable.secret != secret) continue;
      all.push_back(
          {{"name", variable.name}, {"environment", variable.environment}, {"updated_at", variable.updated_at}});
      if (!secret) all.back()["value"] = variable.value;
    }
    return ListReply(call, kind, all);
  };
  const auto set = [addressed](Call& call) {
    store::Variable variable = addressed(call);
    const Json body = ParseJson(call.request.body);
    if (!body.contains("value") || !body["value"].is_string())
      throw Error(Error::kInvalid, R"(the body must be {{"value": "..."}})");
    variable.value = body["value"];
    call.engine.variables().Set(std::move(variable));
    return net::Response{.status = 204};
  };
  const auto remove = [addressed](Call& call) {
    call.engine.variables().Remove(addressed(call));
    return net::Response{.status = 204};
  };
  const std::string path = fmt::format("/api/v1/repos/*/*/{}", kind);
  return {{"GET", path, list},
          {"PUT", path + "/*", set, Route::kSlow, Route::kText},
          {"DELETE", path + "/*", remove, Route::kSlow}};
}

}  // namespace

Routes RepositoryRoutes() {
  Routes routes = ForUsers({KeepingToRepo({"GET", "/api/v1/repos", ListRepositories})});
  routes.push_back({"POST", "/api/v1/repos", AddRepository, Route::kRemote, Route::kText});
  for (const Routes& more : {VariableRoutes("secrets", true), VariableRoutes("variables", false)}) {
    routes.insert(routes.end(), more.begin(), more.end());
  }
  return routes;
}

}  // namespace weft::api
