#pragma once

#include <atomic>

#include "weft/base/time.h"

namespace weft::git {

/// Gives libgit2 sockets that obey SilenceLimit. Its own wait for ever.
void RegisterSockets();

/// While this lives, a connection that libgit2 opens on this thread is cut once the other end has been silent for
/// `limit`. REQUIRES: it outlives those connections, and the thread has no other.
class SilenceLimit {
 public:
  explicit SilenceLimit(Duration limit);
  SilenceLimit(const SilenceLimit&) = delete;
  ~SilenceLimit();

  Duration limit() const { return limit_; }
  bool reached() const { return reached_; }
  void Reach() { reached_ = true; }

 private:
  const Duration limit_;
  std::atomic<bool> reached_ = false;
};

}  // namespace weft::git
