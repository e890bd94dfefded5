// /api/v1/openapi.json, made from the routes that are served and the records that they send.
#include <set>

#include <re2/re2.h>

#include "api/json_schema.h"
#include "api/operations.h"
#include "api/routes.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"

namespace weft::api {
namespace {

constexpr std::string_view kApiRoot = "/api/v1";

Json ContentOf(const Json& kind) {
  if (kind.is_string()) return {{kind.get<std::string>(), {{"schema", SchemaOf<std::string>()}}}};
  return {{"application/json", {{"schema", kind}}}};
}

Json ParametersOf(const Route& route, const std::string& path, const Operation& operation) {
  static const std::set<std::string> kIds = {"run", "old", "job", "artifact", "incident", "pull"};
  Json parameters = Json::array();
  for (const std::string& part : SplitList(path, "/")) {
    if (!part.starts_with('{')) continue;
    const std::string name = part.substr(1, part.size() - 2);
    parameters.push_back({{"name", name},
                          {"in", "path"},
                          {"required", true},
                          {"schema", kIds.contains(name) ? SchemaOf<int>() : SchemaOf<std::string>()}});
  }
  const bool paged = operation.reply.contains(Json::json_pointer("/properties/total_count"));
  const std::string query =
      operation.query + (paged ? " per_page# page#" : "") + (route.subject != Route::kNothing ? " wait#" : "");
  for (const std::string& word : SplitList(query, " ")) {
    const Json schema = word.ends_with('#')   ? SchemaOf<double>()
                        : word.ends_with('?') ? SchemaOf<bool>()
                                              : SchemaOf<std::string>();
    parameters.push_back({{"name", word.substr(0, word.find_first_of("#?"))}, {"in", "query"}, {"schema", schema}});
  }
  return parameters;
}

Json DescribeOperation(const Route& route, const std::string& path, const Operation& operation) {
  Json reply = {{"description", "Done"}};
  if (!operation.reply.is_null()) reply["content"] = ContentOf(operation.reply);
  Json described = {
      {"operationId", fmt::format("{}_{}", ToLower(route.method), fmt::join(SplitList(path, "/{}."), "_"))},
      {"summary", operation.summary},
      {"description", fmt::format("It takes the role `{}`.", NameOf(route.role))},
      {"parameters", ParametersOf(route, path, operation)},
      {"responses",
       {{std::to_string(operation.status), reply}, {"default", {{"$ref", "#/components/responses/Refusal"}}}}}};
  if (!operation.body.is_null())
    described["requestBody"] = {{"required", true}, {"content", ContentOf(operation.body)}};
  return described;
}

// Throws unless the routes and the operations are the same.
Json DescribeApi(const Routes& routes) {
  static const RE2 kCapture(R"(\{\w+\})");
  Json paths = Json::object();
  std::map<std::string, const Route*> undescribed;
  for (const Route& route : routes) undescribed[route.method + " " + route.pattern.substr(kApiRoot.size())] = &route;
  for (const auto& [name, operation] : Operations()) {
    std::string pattern = name;
    RE2::GlobalReplace(&pattern, kCapture, "*");
    const auto served = undescribed.extract(pattern);
    if (!served) throw Error(Error::kSystem, "{} is described and not served", name);
    const std::string path = name.substr(name.find('/'));
    paths[path][ToLower(served.mapped()->method)] = DescribeOperation(*served.mapped(), path, operation);
  }
  if (!undescribed.empty()) throw Error(Error::kSystem, "{} is served and not described", undescribed.begin()->first);
  const Json refusal = {{"description", "Why not"}, {"content", ContentOf({{"$ref", "#/components/schemas/Message"}})}};
  return {{"openapi", "3.1.0"},
          {"info", {{"title", "Weft"}, {"version", Version()}}},
          {"servers", Json::array({{{"url", kApiRoot}}})},
          {"security", Json::array({{{"token", Json::array()}}})},
          {"paths", paths},
          {"components",
           {{"securitySchemes", {{"token", {{"type", "http"}, {"scheme", "bearer"}}}}},
            {"responses", {{"Refusal", refusal}}},
            {"schemas", NamedSchemas()}}}};
}

}  // namespace

Route OpenApiRoute(const std::vector<Routes>& tables) {
  Route own = KeepingToRepo({.method = "GET", .pattern = "/api/v1/openapi.json", .role = model::Role::kRead});
  Routes described = {own};
  for (const Routes& table : tables) {
    std::ranges::copy_if(table, std::back_inserter(described), [](const Route& route) {
      return route.pattern.starts_with(kApiRoot) && route.role != model::Role::kJob;
    });
  }
  own.handler = [described = std::move(described)](Call& /*call*/) { return JsonReply(DescribeApi(described)); };
  return own;
}

}  // namespace weft::api
