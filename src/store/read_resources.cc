#include "store/sqlite.h"
#include "weft/store/reader.h"

namespace weft::store {
namespace {

template <typename... Values>
std::vector<StoredArtifact> ReadArtifacts(Connection& connection, std::string_view condition, const Values&... values) {
  Statement rows = connection.Query(
      fmt::format("SELECT {}, file FROM artifacts WHERE {}", ColumnsOf<model::Artifact>(), condition), values...);
  std::vector<StoredArtifact> artifacts;
  while (rows.Step()) {
    rows.ReadFields(artifacts.emplace_back().artifact);
    rows.Read(artifacts.back().file);
  }
  return artifacts;
}

}  // namespace

StoredArtifact Reader::Artifact(int64_t id) const {
  std::vector<StoredArtifact> found = ReadArtifacts(connection(), "id = ?", id);
  if (found.empty()) throw Error(Error::kNotFound, "there is no artifact {}", id);
  return std::move(found[0]);
}

std::vector<StoredArtifact> Reader::Artifacts(model::RunId run) const {
  return ReadArtifacts(connection(), "run_id = ? ORDER BY id", run);
}

std::vector<StoredArtifact> Reader::ArtifactsNamed(model::RunId run, const std::string& name) const {
  return ReadArtifacts(connection(), "run_id = ? AND name = ? ORDER BY id", run, name);
}

Page<StoredArtifact> Reader::ArtifactsOfRepo(const std::string& repo, const std::string& name, Window window) const {
  const std::string condition = "run_id IN (SELECT id FROM runs WHERE repo = ?1) AND ?2 IN ('', name)";
  return {connection().Query("SELECT count(*) FROM artifacts WHERE " + condition, repo, name).First<int64_t>().value(),
          ReadArtifacts(connection(), condition + " ORDER BY id DESC LIMIT ?3 OFFSET ?4", repo, name, window.limit,
                        window.offset)};
}

std::vector<StoredArtifact> Reader::ArtifactsOfEndedRuns(int64_t after, int limit) const {
  return ReadArtifacts(connection(),
                       "id > ? AND (SELECT completed_at FROM runs WHERE id = run_id) NOT NULL ORDER BY id LIMIT ?",
                       after, limit);
}

int64_t Reader::ArtifactBytes() const {
  return connection().Query("SELECT sum(size_in_bytes) FROM artifacts").First<int64_t>().value();
}

std::vector<std::string> Reader::Files() const {
  return connection().Query("SELECT file FROM artifacts UNION ALL SELECT file FROM caches").All<std::string>();
}

int Reader::CountArtifacts(model::JobId job) const {
  return connection().Query("SELECT count(*) FROM artifacts WHERE job_id = ?", job).First<int>().value();
}

std::optional<Repository> Reader::FindRepository(const std::string& name) const {
  return connection().Query(Select<Repository>("repositories WHERE name = ?"), name).First<Repository>();
}

std::vector<Repository> Reader::Repositories() const {
  return connection().Query(Select<Repository>("repositories ORDER BY name")).All<Repository>();
}

std::vector<Variable> Reader::Variables(const std::string& repo) const {
  return connection()
      .Query(Select<Variable>("variables WHERE repo = ? ORDER BY environment, name"), repo)
      .All<Variable>();
}

std::optional<Pin> Reader::FindPin(std::optional<model::RunId> run, const std::string& repo,
                                   const std::string& ref) const {
  return connection()
      .Query(Select<Pin>("pins WHERE repo = ?1 AND ref = ?2 AND run_id BETWEEN ifnull(?3, 0) AND ifnull(?3, 1 << 62) "
                         "ORDER BY run_id DESC LIMIT 1"),
             repo, ref, run)
      .First<Pin>();
}

std::optional<Cache> Reader::FindCache(const std::string& space, const std::string& ref, const std::string& version,
                                       const std::string& key) const {
  // No UTF-8 text has the byte FF, so the range is just the keys with that start.
  return connection()
      .Query(Select<Cache>("caches WHERE space = ?1 AND ref = ?2 AND version = ?3 AND key >= ?4 AND key < ?5 "
                           "ORDER BY key = ?4 DESC, id DESC LIMIT 1"),
             space, ref, version, key, key + '\xff')
      .First<Cache>();
}

Cache Reader::CacheById(int64_t id) const {
  auto cache = connection().Query(Select<Cache>("caches WHERE id = ?"), id).First<Cache>();
  if (!cache) throw Error(Error::kNotFound, "there is no cache entry {}", id);
  return std::move(*cache);
}

std::vector<Cache> Reader::Caches(const std::string& space) const {
  return connection()
      .Query(Select<Cache>("caches WHERE space = ? ORDER BY last_accessed_at DESC, id DESC"), space)
      .All<Cache>();
}

std::vector<Cache> Reader::CachesIdleSince(Time time) const {
  return connection().Query(Select<Cache>("caches WHERE last_accessed_at < ?"), time).All<Cache>();
}

std::vector<std::string> Reader::CacheSpaces() const {
  return connection().Query("SELECT DISTINCT space FROM caches").All<std::string>();
}

std::vector<StoredToken> Reader::Tokens() const {
  Statement rows = connection().Query("SELECT hash, " + ColumnsOf<model::Token>() + " FROM tokens ORDER BY name");
  std::vector<StoredToken> tokens;
  while (rows.Step()) {
    rows.Read(tokens.emplace_back().hash);
    rows.ReadFields(tokens.back().token);
  }
  return tokens;
}

Page<model::AuditEntry> Reader::Audit(const std::string& token, Window window) const {
  const std::string from = token.empty() ? "audit WHERE ?1 = ''" : "audit WHERE token = ?1";
  return {connection().Query("SELECT count(*) FROM " + from, token).First<int64_t>().value(),
          connection()
              .Query(Select<model::AuditEntry>(from + " ORDER BY id DESC LIMIT ?2 OFFSET ?3"), token, window.limit,
                     window.offset)
              .All<model::AuditEntry>()};
}

}  // namespace weft::store
