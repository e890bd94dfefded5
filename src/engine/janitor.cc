#include "engine/janitor.h"

#include <spdlog/spdlog.h>

#include "engine/kept_file.h"
#include "weft/base/text.h"

namespace weft::engine {
namespace {

// Results wait while a removal is committed, so each is kept small.
constexpr size_t kRemovalsInCommit = 64;
constexpr int64_t kLogBytesInCommit = 16 << 20;

}  // namespace

Janitor::Janitor(Engine& engine) : engine_(engine) {
  for (const auto& entry : std::filesystem::directory_iterator(engine.store().PathOf("")))
    files_at_start_.insert(entry.path().filename());
  // A daemon that has just started has its runners to see to.
  chore_.Start([this, started = false](const std::stop_token& stop) mutable {
    const Duration interval = engine_.settings().sweep_interval;
    if (!std::exchange(started, true)) return Chore::For(std::min<Duration>(std::chrono::seconds(1), interval));
    Work(stop);
    return Chore::For(interval);
  });
}

void Janitor::Work(const std::stop_token& stop) try {
  SweepArtifacts(stop);
  engine_.caches().Sweep();
  engine_.sources().Sweep();
  SweepStrayFiles();
  SweepLogs(stop);
  engine_.store().Commit([&](store::Writer& writer) {
    writer.RemoveAuditBefore(Now() - engine_.settings().audit_age);
    writer.ForgetLettersBefore(Now() - std::chrono::days(30));  // a forge redelivers for three
  });
} catch (const std::exception& error) {
  spdlog::warn("cannot remove what has expired: {}", error.what());
}

void Janitor::SweepLogs(const std::stop_token& stop) {
  store::Store& store = engine_.store();
  const Retention& retention = engine_.settings().logs;
  const bool may_be_over = store.Read().DatabaseBytes() > retention.bytes;  // spares a scan of every chunk
  int64_t excess = may_be_over ? store.Read().LogBytes() - retention.bytes : 0;
  int64_t removed = 0;
  model::JobId last = 0;
  for (bool more = true; more && !stop.stop_requested();) {
    std::vector<model::JobId> due;
    for (int64_t bytes = 0; more && due.size() < kRemovalsInCommit && bytes < kLogBytesInCommit;) {
      const std::optional<store::StoredLog> log = store.Read().NextLog(last);
      more = log && (excess > 0 || !log->run_ended || log->last_written_at < Now() - retention.age);
      if (!more) break;
      last = log->job;
      if (!log->run_ended) continue;
      due.push_back(log->job);
      bytes += log->bytes;
      excess -= log->bytes;
    }
    removed += std::ssize(due);
    while (!due.empty()) {
      store.Commit([&](store::Writer& writer) {
        std::erase_if(due, [&](model::JobId job) { return !writer.RemoveSomeOfLog(job); });
      });
    }
  }
  for (bool more = removed > 0; more && !stop.stop_requested();)
    store.Commit([&](store::Writer& writer) { more = writer.Shrink(); });
  if (removed > 0) store.Checkpoint();
  if (removed > 0) spdlog::info("removed {} by 'log_days' and 'logs_gb'", Count(removed, "log"));
}

void Janitor::SweepArtifacts(const std::stop_token& stop) {
  store::Store& store = engine_.store();
  const Retention& retention = engine_.settings().artifacts;
  int64_t excess = store.Read().ArtifactBytes() - retention.bytes;
  int64_t removed = 0;
  // Those that have expired go first, since that may make room enough.
  for (const bool by_age : {true, false}) {
    for (int64_t last = 0; (by_age || excess > 0) && !stop.stop_requested();) {
      std::vector<store::StoredArtifact> due = store.Read().ArtifactsOfEndedRuns(last, kRemovalsInCommit);
      if (due.empty()) break;
      last = due.back().artifact.id;
      std::erase_if(due, [&](const store::StoredArtifact& stored) {
        const model::Artifact& artifact = stored.artifact;
        const bool goes =
            by_age ? std::min(artifact.expires_at, artifact.created_at + retention.age) < Now() : excess > 0;
        if (goes) excess -= artifact.size_in_bytes;
        return !goes;
      });
      if (due.empty()) continue;
      removed += std::ssize(due);
      CommitWithFile(store, {}, [&](store::Writer& writer, const std::string& /*kept*/) {
        std::vector<std::string> files;
        for (const store::StoredArtifact& stored : due) {
          writer.RemoveArtifact(stored.artifact.id);
          files.push_back(stored.file);
        }
        return files;
      });
    }
  }
  if (removed > 0) spdlog::info("removed {} by 'artifact_days' and 'artifacts_gb'", Count(removed, "artifact"));
}

// A crash can leave a file without its row. One that came after the start may be about to get its own.
void Janitor::SweepStrayFiles() {
  if (files_at_start_.empty()) return;
  for (const std::string& needed : engine_.store().Read().Files()) files_at_start_.erase(needed);
  for (const std::string& stray : std::exchange(files_at_start_, {})) {
    if (stray.size() == 32 && stray.find_first_not_of("0123456789abcdef") == std::string::npos)
      RemoveTree(engine_.store().PathOf(stray));
  }
}

}  // namespace weft::engine
