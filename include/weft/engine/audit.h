#pragma once

#include <atomic>
#include <string>

#include "weft/store/store.h"

namespace weft::engine {

/// The trail of who did what. Thread-safe, and nothing here but Read waits for the disk.
class Audit {
 public:
  explicit Audit(store::Store& store);

  /// Call this before acting: the entry is then on disk no later than what it tells of.
  model::AuditEntry Begin(const std::string& token, const std::string& address, std::string_view action);
  void End(model::AuditEntry entry, std::string_view outcome);

  /// Both at once.
  void Note(const std::string& token, const std::string& address, std::string_view action, std::string_view outcome);

  store::Page<model::AuditEntry> Read(const std::string& token, store::Window window);

 private:
  void Put(const model::AuditEntry& entry);

  store::Store& store_;
  std::atomic<int64_t> last_id_ = 0;
};

}  // namespace weft::engine
