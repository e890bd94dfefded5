#include <fcntl.h>

#include "api/routes.h"
#include "weft/history/benchmarks.h"
#include "weft/protocol/job_routes.h"

namespace weft::api {
namespace {

net::Response ServeSource(Call& call) {
  const protocol::SourceReply reply = call.engine.sources().Serve(call.Grant(), call.Body<protocol::SourceRequest>());
  net::Response response = JsonReply(reply);
  if (reply.pack.file.empty()) return response;
  const auto pack = std::make_shared<Descriptor>(OpenFile(reply.pack.file, O_RDONLY));
  response.headers = {{"Content-Type", "application/octet-stream"}};
  response.pieces = [pack, head = std::move(response.body)]() mutable {
    if (!head.empty()) return std::exchange(head, "");
    std::string piece(256 << 10, '\0');
    piece.resize(ReadSome(pack->get(), piece.data(), piece.size(), "a pack"));
    return piece;
  };
  return response;
}

net::Response PinSource(Call& call) {
  const engine::Grant grant = call.Grant();
  const auto wanted = call.Body<protocol::SourceRequest>();
  return JsonReply(git::Revision{call.engine.sources().Pin(grant.run, grant.borrower, wanted.repository, wanted.ref)});
}

net::Response IssueForgeToken(Call& call) {
  return JsonReply({{"token", call.forges.TokenFor(call.Grant(), call.Body<Json>().value("ticket", ""))}});
}

net::Response ListOwnArtifacts(Call& call) {
  const engine::Grant grant = call.Grant();
  return JsonReply(call.engine.artifacts().List(grant, call.Integer("run_id").value_or(grant.run)));
}

net::Response AddArtifact(Call& call) {
  const auto existing = FromName<engine::Existing>(call.Text("existing"));
  const auto days = static_cast<double>(call.Integer("days").value_or(0));
  const auto expires_at = days > 0 ? std::optional(Now() + FromSeconds(days * 86400)) : std::nullopt;
  return JsonReply(
      call.engine.artifacts().Add(call.Grant(), call.Text("name"), call.upload->path(), existing, expires_at), 201);
}

net::Response RemoveArtifact(Call& call) {
  return JsonReply(call.engine.artifacts().Remove(call.Grant(), call.Text("name")));
}

net::Response ReadArtifact(Call& call) {
  return FileReply(call.engine.artifacts().FileOf(call.Grant(), call.Id()), "application/zip", "artifact.zip");
}

net::Response LookUpCache(Call& call) {
  return JsonReply(call.engine.caches().Lookup(call.Grant(), call.Body<protocol::CacheQuery>()));
}

net::Response AddCache(Call& call) {
  return JsonReply(
      {{"id", call.engine.caches().Add(call.Grant(), call.Text("key"), call.Text("version"), call.upload->path())}},
      201);
}

net::Response ReadCache(Call& call) {
  return FileReply(call.engine.caches().FileOf(call.Grant(), call.Id()), "application/octet-stream", "cache");
}

net::Response AddBenchmarks(Call& call) {
  std::string text = ReadFile(call.upload->path(), protocol::kLargestBenchmarkFile);
  return JsonReply(
      {{"results", history::RecordBenchmarks(call.engine.store(), call.Grant(), call.Text("file"), std::move(text))}},
      201);
}

}  // namespace

Routes StepRoutes() {
  Routes routes = {
      OnlyReading({"POST", "/source", ServeSource, Route::kRemote, Route::kText}),
      OnlyReading({"POST", "/pin", PinSource, Route::kRemote, Route::kText}),
      {"POST", "/forge-token", IssueForgeToken, Route::kRemote, Route::kText},
      {"GET", "/artifacts", ListOwnArtifacts},
      {"POST", "/artifacts", AddArtifact, Route::kSlow, Route::kFile},
      {"DELETE", "/artifacts", RemoveArtifact, Route::kSlow},
      {"GET", "/artifacts/*", ReadArtifact},
      OnlyReading({"POST", "/cache/lookup", LookUpCache, Route::kQuery, Route::kText}),
      {"POST", "/cache", AddCache, Route::kSlow, Route::kFile},
      {"GET", "/cache/*", ReadCache},
      {"POST", "/benchmarks", AddBenchmarks, Route::kSlow, Route::kFile},
  };
  for (Route& route : routes) {
    route.pattern.insert(0, protocol::kJobRoutes);
    route.role = model::Role::kJob;
  }
  return routes;
}

}  // namespace weft::api
