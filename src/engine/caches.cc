#include "weft/engine/caches.h"

#include <algorithm>

#include "engine/kept_file.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::engine {
namespace {

constexpr size_t kLongestCacheKey = 512;
constexpr std::string_view kAdHocSpace = "run ";
constexpr Duration kAdHocIdle = std::chrono::days(1);  // only that run's reruns could still use the entry

std::string SpaceOf(const Grant& grant) {
  return grant.ad_hoc ? fmt::format("{}{}", kAdHocSpace, grant.run) : ToLower(grant.origin.repo);
}

std::vector<std::string> ReadableRefs(const Grant& grant) {
  return {RefOf(grant.origin), grant.base_ref, grant.default_ref};
}

void CheckCacheKey(const std::string& key) {
  if (key.empty() || CountCharacters(key) > kLongestCacheKey || key.find(',') != std::string::npos) {
    throw Error(Error::kInvalid, "'{:.100}' is no cache key: it takes 1 to {} characters, and no comma", key,
                kLongestCacheKey);
  }
}

void CheckAbsent(const store::Reader& reader, const Grant& grant, const std::string& key, const std::string& version) {
  CheckCacheKey(key);
  const auto found = reader.FindCache(SpaceOf(grant), RefOf(grant.origin), version, key);
  if (found && found->key == key) throw Error(Error::kConflict, "the cache has an entry '{}' already", key);
}

// Removes the rows of all idle entries and of those spaces' least recently used, and returns their files.
std::vector<std::string> Evict(store::Writer& writer, const Retention& retention,
                               const std::vector<std::string>& spaces) {
  std::vector<std::string> evicted;
  const auto evict = [&](const store::Cache& cache) {
    writer.RemoveCache(cache.id);
    evicted.push_back(cache.file);
  };
  const Time now = Now();
  for (const store::Cache& cache : writer.CachesIdleSince(now - std::min(kAdHocIdle, retention.age))) {
    if (cache.space.starts_with(kAdHocSpace) || cache.last_accessed_at < now - retention.age) evict(cache);
  }
  for (const std::string& space : spaces) {
    int64_t used = 0;
    for (const store::Cache& cache : writer.Caches(space)) {
      used += cache.size_in_bytes;
      if (used > retention.bytes) evict(cache);
    }
  }
  return evicted;
}

}  // namespace

void Caches::Sweep() {
  CommitWithFile(store_, {}, [&](store::Writer& writer, const std::string& /*kept*/) {
    return Evict(writer, settings_.caches, writer.CacheSpaces());
  });
}

std::optional<protocol::CacheHit> Caches::Lookup(const Grant& grant, const protocol::CacheQuery& query) {
  std::ranges::for_each(query.keys, CheckCacheKey);
  const store::Reader reader = store_.Read();
  for (const std::string& ref : ReadableRefs(grant)) {
    for (const std::string& key : query.keys) {
      const auto found = reader.FindCache(SpaceOf(grant), ref, query.version, key);
      if (!found) continue;
      store_.WriteSoon([id = found->id, now = Now()](store::Writer& writer) { writer.TouchCache(id, now); });
      return protocol::CacheHit{found->id, found->key, found->size_in_bytes};
    }
  }
  return std::nullopt;
}

Path Caches::FileOf(const Grant& grant, int64_t id) const {
  const store::Cache cache = store_.Read().CacheById(id);
  const std::vector<std::string> refs = ReadableRefs(grant);
  if (cache.space != SpaceOf(grant) || std::ranges::find(refs, cache.ref) == refs.end()) {
    throw Error(Error::kDenied, "the cache entry {} is not this job's to read", id);
  }
  return store_.PathOf(cache.file);
}

void Caches::CheckFree(const Grant& grant, const std::string& key, const std::string& version) const {
  CheckAbsent(store_.Read(), grant, key, version);
}

int64_t Caches::Add(const Grant& grant, const std::string& key, const std::string& version, const Path& file) {
  const auto size = static_cast<int64_t>(std::filesystem::file_size(file));
  if (size > settings_.caches.bytes) {
    throw Error(Error::kTooLarge, "the entry takes {}, past the limit of {} ('cache_gb')", FormatBytes(size),
                FormatBytes(settings_.caches.bytes));
  }
  int64_t id = 0;
  CommitWithFile(store_, file, [&](store::Writer& writer, const std::string& kept) {
    CheckAbsent(writer, grant, key, version);
    const Time now = Now();
    id = writer.AddCache({0, SpaceOf(grant), RefOf(grant.origin), key, version, size, kept, now, now});
    return Evict(writer, settings_.caches, {SpaceOf(grant)});
  });
  return id;
}

}  // namespace weft::engine
