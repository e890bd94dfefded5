#include "weft/base/chore.h"

#include <algorithm>
#include <utility>

namespace weft {

void Chore::Start(std::function<Rest(const std::stop_token&)> round) {
  thread_ = std::jthread([this, round = std::move(round)](const std::stop_token& stop) {
    constexpr Duration kForEver = std::chrono::years(10);
    while (!stop.stop_requested()) {
      const Rest rest = round(stop);
      std::unique_lock lock(mutex_);
      wake_.wait_for(lock, stop, rest.least, [] { return false; });
      wake_.wait_for(lock, stop, std::min(rest.most.value_or(kForEver), kForEver) - rest.least, [&] { return woken_; });
      woken_ = false;
    }
  });
}

void Chore::Wake() {
  if (const std::lock_guard lock(mutex_); std::exchange(woken_, true)) return;
  wake_.notify_one();
}

void BackOff::Fail(std::string why) {
  why_ = std::move(why);
  if (!IsOver()) return;  // tries that began together fail together
  pause_ = std::clamp<Duration>(2 * pause_, first_, std::chrono::minutes(5));
  until_ = Now() + pause_;
}

}  // namespace weft
