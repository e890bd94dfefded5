#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "weft/base/time.h"

namespace weft {

/// A thread that does the same work in rounds. Destroying it waits for the round that is under way.
class Chore {
 public:
  /// Between two rounds: `least` in any case, and then until Wake, or until `most` has passed in all.
  struct Rest {
    Duration least{};
    std::optional<Duration> most;
  };
  static Rest For(Duration time) { return {time, time}; }

  /// The first round begins at once. REQUIRES: `round` does not throw.
  void Start(std::function<Rest(const std::stop_token&)> round);
  void Stop() { thread_ = {}; }

  /// Thread-safe. During a round, it asks for another.
  void Wake();

 private:
  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool woken_ = false;
  std::jthread thread_;
};

/// When something that keeps failing may next be tried: after a pause that doubles, up to five minutes.
class BackOff {
 public:
  explicit BackOff(Duration first = std::chrono::seconds(1)) : first_(first) {}

  void Fail(std::string why);
  void Succeed() { *this = BackOff(first_); }

  bool IsOver() const { return Now() >= until_; }
  const std::string& why() const { return why_; }  ///< Empty unless the last try failed.
  Duration pause() const { return pause_; }

 private:
  Duration first_;
  std::string why_;
  Duration pause_{};
  Time until_;
};

}  // namespace weft
