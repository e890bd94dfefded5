#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weft/base/json.h"
#include "weft/git/mirror.h"

namespace weft::git {

BOOST_DESCRIBE_STRUCT(Revision, (), (sha, ref))
BOOST_DESCRIBE_STRUCT(Submodule, (), (name, path, url, sha))
BOOST_DESCRIBE_STRUCT(PackRequest, (), (sha, depth, tags, ref, holding))
BOOST_DESCRIBE_STRUCT(Pack, (), (shallow, refs))
BOOST_DESCRIBE_STRUCT(Credentials, (), (username, password, ssh_key, known_hosts))

}  // namespace weft::git

/// What a running job asks of the daemon over HTTP, with its own token. Large things travel here, so that they never
/// stand ahead of a heartbeat.
///
///     POST /api/v1/job/source             SourceRequest; a line of SourceReply, and then any pack
///     POST /api/v1/job/pin                SourceRequest; a Revision
///     POST /api/v1/job/forge-token        {ticket}; {token}
///     GET  /api/v1/job/artifacts          ?run_id; a list of Artifact
///     POST /api/v1/job/artifacts          ?name&existing=fail|replace|add&days, a zip file; an Artifact
///     DELETE /api/v1/job/artifacts        ?name
///     GET  /api/v1/job/artifacts/ID       the zip file
///     POST /api/v1/job/cache/lookup       CacheQuery; CacheHit or null
///     POST /api/v1/job/cache              ?key&version, an archive
///     GET  /api/v1/job/cache/ID           the archive
///     POST /api/v1/job/benchmarks         ?file, its records; {results}
namespace weft::protocol {

constexpr const char* kJobRoutes = "/api/v1/job";
constexpr size_t kLargestBenchmarkFile = 256 << 20;

struct SourceRequest {
  std::string repository;  ///< Empty: the run's own.
  std::string ref;         ///< Empty: the run's commit, or another repository's default branch.
  git::Credentials credentials;

  /// The paths of the submodules to go down through, each within the one before.
  std::vector<std::string> submodule;

  /// Its `sha` and `ref` are the daemon's to fill in.
  git::PackRequest pack;
};
BOOST_DESCRIBE_STRUCT(SourceRequest, (), (repository, ref, credentials, submodule, pack))

struct SourceReply {
  std::string url;
  git::Revision revision;
  std::vector<git::Submodule> submodules;
  git::Pack pack;
  bool borrowed = false;  ///< `url` is a user's own checkout.
};
BOOST_DESCRIBE_STRUCT(SourceReply, (), (url, revision, submodules, pack, borrowed))

struct CacheQuery {
  std::string version;
  std::vector<std::string> keys;  ///< The key, and then the restore keys.
};
BOOST_DESCRIBE_STRUCT(CacheQuery, (), (version, keys))

struct CacheHit {
  int64_t id = 0;
  std::string key;
  int64_t size_in_bytes = 0;
};
BOOST_DESCRIBE_STRUCT(CacheHit, (), (id, key, size_in_bytes))

}  // namespace weft::protocol
