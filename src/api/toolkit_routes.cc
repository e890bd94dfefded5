// The services that @actions/cache and @actions/artifact speak to: GitHub's Twirp calls, the part of Azure's blob
// protocol that carries their bytes, and the older REST form of the cache.
#include <re2/re2.h>

#include "api/routes.h"
#include "api/staged_upload.h"
#include "weft/base/text.h"
#include "weft/protocol/job_routes.h"

namespace weft::api {
namespace {

// The fields of all these calls. Integers travel as strings.
struct ToolkitRequest {
  std::string key;
  std::vector<std::string> restore_keys;
  Json version;  // a cache's is a string, and an artifact's a number
  std::string name;
  std::optional<std::string> name_filter;
  std::optional<std::string> id_filter;
  std::optional<std::string> mime_type;
  std::optional<Time> expires_at;
};
BOOST_DESCRIBE_STRUCT(ToolkitRequest, (),
                      (key, restore_keys, version, name, name_filter, id_filter, mime_type, expires_at))

// These clients fetch such URLs without a header, so the job's token goes in the query.
std::string SignedUrl(const Call& call, std::string_view kind, int64_t id) {
  const std::string_view host = net::FindField(call.request.headers, "Host").value_or("");
  const bool direct = call.engine.settings().public_url.empty() || call.secure;
  return fmt::format("{}{}/{}/{}?sig={}",
                     direct ? fmt::format("http{}://{}", call.secure ? "s" : "", host) : call.base_url,
                     protocol::kJobRoutes, kind, id, call.engine.keys().JobToken(call.Grant().run, call.caller->claim));
}

net::Response PutBlob(Call& call) {
  const StagedUpload upload(call, call.Id());
  const std::string operation = call.Text("comp");
  if (operation == "blocklist") {
    static const RE2 kBlock("<(?:Latest|Committed|Uncommitted)>([^<]*)<");
    const std::string xml = ReadFile(call.upload->path(), 16 << 20);
    re2::StringPiece rest(xml);
    std::vector<std::string> blocks;
    for (std::string block; RE2::FindAndConsume(&rest, kBlock, &block);) blocks.push_back(block);
    upload.Join(blocks);
  } else {
    upload.AddPart(call.Text("blockid"));
    if (operation != "block") upload.JoinAll();
  }
  return {.status = 201};
}

Json CacheSubject(const ToolkitRequest& request) { return {{"key", request.key}, {"version", request.version}}; }

int64_t BeginCache(Call& call) {
  const auto request = call.Body<ToolkitRequest>();
  call.engine.caches().CheckFree(call.Grant(), request.key, request.version);
  return StagedUpload::Begin(call, CacheSubject(request), CacheSubject(request));
}

int64_t KeepCache(Call& call, const StagedUpload& upload) {
  const Json subject = upload.Details();
  return upload.Finish([&](const Path& file) {
    return call.engine.caches().Add(call.Grant(), subject["key"], subject["version"], file);
  });
}

Json CreateCacheEntry(Call& call) {
  return {{"ok", true}, {"signed_upload_url", SignedUrl(call, "uploads", BeginCache(call))}};
}

Json FinalizeCacheEntry(Call& call) {
  const StagedUpload upload(call, StagedUpload::IdOf(CacheSubject(call.Body<ToolkitRequest>())));
  return {{"ok", true}, {"entry_id", std::to_string(KeepCache(call, upload))}};
}

Json GetCacheEntry(Call& call) {
  auto request = call.Body<ToolkitRequest>();
  request.restore_keys.insert(request.restore_keys.begin(), request.key);
  const auto hit = call.engine.caches().Lookup(call.Grant(), {request.version, request.restore_keys});
  if (!hit) return {{"ok", false}};
  return {{"ok", true}, {"signed_download_url", SignedUrl(call, "cache", hit->id)}, {"matched_key", hit->key}};
}

net::Response RestGetCache(Call& call) {
  const auto hit = call.engine.caches().Lookup(call.Grant(), {call.Text("version"), SplitList(call.Text("keys"), ",")});
  if (!hit) return {.status = 204};
  return JsonReply({{"cacheKey", hit->key}, {"archiveLocation", SignedUrl(call, "cache", hit->id)}});
}

net::Response RestAddCachePart(Call& call) {
  const auto range = SplitList(net::FindField(call.request.headers, "Content-Range").value_or(""), " -");
  const auto start = range.size() > 1 ? ParseInteger(range[1]) : std::nullopt;
  if (!start) throw Error(Error::kInvalid, "a part needs a Content-Range");
  StagedUpload(call, call.Id()).AddPart(fmt::format("{:020}", *start));
  return {.status = 204};
}

net::Response RestCommitCache(Call& call) {
  const StagedUpload upload(call, call.Id());
  upload.JoinAll();
  KeepCache(call, upload);
  return {.status = 204};
}

std::vector<model::Artifact> MatchingArtifacts(Call& call, const std::optional<std::string>& name) {
  const engine::Grant grant = call.Grant();
  const std::optional<std::string> id = call.Body<ToolkitRequest>().id_filter;
  std::vector<model::Artifact> artifacts = call.engine.artifacts().List(grant, grant.run);
  std::erase_if(artifacts, [&](const model::Artifact& artifact) {
    return (name && artifact.name != *name) || (id && std::to_string(artifact.id) != *id);
  });
  return artifacts;
}

Json CreateArtifact(Call& call) {
  const auto request = call.Body<ToolkitRequest>();
  if (request.mime_type.value_or("application/zip") != "application/zip") {
    throw Error(Error::kInvalid, "Weft keeps artifacts as zip files, so 'skipArchive' is not supported");
  }
  const int64_t upload = StagedUpload::Begin(call, request.name, request.expires_at);
  return {{"ok", true}, {"signed_upload_url", SignedUrl(call, "uploads", upload)}};
}

Json FinalizeArtifact(Call& call) {
  const std::string name = call.Body<ToolkitRequest>().name;
  const StagedUpload upload(call, StagedUpload::IdOf(name));
  const auto expires_at = upload.Details().get<std::optional<Time>>();
  const int64_t id = upload.Finish([&](const Path& file) {
    return call.engine.artifacts().Add(call.Grant(), name, file, engine::Existing::kFail, expires_at).id;
  });
  return {{"ok", true}, {"artifact_id", std::to_string(id)}};
}

Json ListToolkitArtifacts(Call& call) {
  Json listed = Json::array();
  for (const model::Artifact& artifact : MatchingArtifacts(call, call.Body<ToolkitRequest>().name_filter)) {
    listed.push_back({{"workflow_run_backend_id", std::to_string(artifact.run_id)},
                      {"workflow_job_run_backend_id", std::to_string(artifact.job_id)},
                      {"database_id", std::to_string(artifact.id)},
                      {"name", artifact.name},
                      {"size", std::to_string(artifact.size_in_bytes)},
                      {"created_at", artifact.created_at},
                      {"digest", artifact.digest}});
  }
  return {{"artifacts", listed}};
}

Json GetArtifactUrl(Call& call) {
  const std::string name = call.Body<ToolkitRequest>().name;
  const std::vector<model::Artifact> named = MatchingArtifacts(call, name);
  if (named.empty()) throw Error(Error::kNotFound, "this run has no artifact '{}'", name);
  return {{"signed_url", SignedUrl(call, "artifacts", named.back().id)}};
}

Json DeleteArtifact(Call& call) {
  const model::Artifact removed = call.engine.artifacts().Remove(call.Grant(), call.Body<ToolkitRequest>().name);
  return {{"ok", true}, {"artifact_id", std::to_string(removed.id)}};
}

Route Twirp(std::string_view procedure, Json (*handler)(Call&)) {
  const auto answer = [handler](Call& call) {
    try {
      return JsonReply(handler(call));
    } catch (const Error& error) {
      return JsonReply({{"msg", error.what()}}, net::StatusOf(error.kind()));
    }
  };
  return {"POST", fmt::format("/twirp/github.actions.results.api.v1.{}", procedure), answer, Route::kSlow,
          Route::kText};
}

}  // namespace

Routes ToolkitRoutes() {
  const std::string rest = "/_apis/artifactcache";
  Routes routes = {
      {"PUT", fmt::format("{}/uploads/*", protocol::kJobRoutes), PutBlob, Route::kSlow, Route::kFile},
      Twirp("CacheService/CreateCacheEntry", CreateCacheEntry),
      Twirp("CacheService/FinalizeCacheEntryUpload", FinalizeCacheEntry),
      OnlyReading(Twirp("CacheService/GetCacheEntryDownloadURL", GetCacheEntry)),
      Twirp("ArtifactService/CreateArtifact", CreateArtifact),
      Twirp("ArtifactService/FinalizeArtifact", FinalizeArtifact),
      OnlyReading(Twirp("ArtifactService/ListArtifacts", ListToolkitArtifacts)),
      OnlyReading(Twirp("ArtifactService/GetSignedArtifactURL", GetArtifactUrl)),
      Twirp("ArtifactService/DeleteArtifact", DeleteArtifact),
      {"GET", rest + "/cache", RestGetCache},
      {"POST", rest + "/caches",
       [](Call& call) {
         return JsonReply({{"cacheId", BeginCache(call)}}, 201);
       },
       Route::kSlow, Route::kText},
      {"PATCH", rest + "/caches/*", RestAddCachePart, Route::kSlow, Route::kFile},
      {"POST", rest + "/caches/*", RestCommitCache, Route::kSlow, Route::kText},
  };
  for (Route& route : routes) route.role = model::Role::kJob;
  return routes;
}

}  // namespace weft::api
