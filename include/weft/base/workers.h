#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace weft {

/// Threads for work that blocks. A thread starts only when all others are busy, so a generous limit costs nothing
/// until slow work, such as a first clone, would otherwise hold up the rest.
class Workers {
 public:
  explicit Workers(size_t most_threads) : most_threads_(most_threads) {}
  ~Workers() { Join(); }

  /// Thread-safe. REQUIRES: `task` does not throw.
  void Post(std::function<void()> task);

  /// Waits for the tasks that have begun. The others, and any posted later, are dropped.
  void Join();

 private:
  void Work();

  const size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool stopping_ = false;
};

}  // namespace weft
