#include "forge/pace.h"

#include <algorithm>

#include "weft/base/text.h"

namespace weft::forge {
namespace {

using namespace std::chrono_literals;

constexpr size_t kWritesInAnHour = 500, kDetailsInAnHour = 300;

}  // namespace

Time Pace::ReadAt() const {
  const std::lock_guard lock(mutex_);
  return closed_until_;
}

Time Pace::NextWrite(size_t allowed) const {
  if (writes_.empty()) return closed_until_;
  return std::max({closed_until_, writes_.back() + 1s,
                   writes_.size() >= allowed ? writes_[writes_.size() - allowed] + 1h : Time()});
}

Time Pace::WriteAt(bool detail) const {
  const std::lock_guard lock(mutex_);
  return NextWrite(detail ? kDetailsInAnHour : kWritesInAnHour);
}

bool Pace::IsScarce() const {
  const std::lock_guard lock(mutex_);
  return writes_.size() >= kDetailsInAnHour && writes_[writes_.size() - kDetailsInAnHour] + 1h > Now();
}

Time Pace::Reserve() {
  const std::lock_guard lock(mutex_);
  const Time turn = std::max(NextWrite(kWritesInAnHour), Now());
  if (rationed_) writes_.push_back(turn);
  if (writes_.size() > kWritesInAnHour) writes_.pop_front();
  return turn;
}

bool Pace::Heed(const net::Reply& reply) {
  const auto number = [&](const char* header) {
    return ParseInteger(net::FindField(reply.headers, header).value_or(""));
  };
  const auto pause = number("Retry-After"), reset = number("X-RateLimit-Reset");
  const bool used_up = number("X-RateLimit-Remaining") == 0 && reset;
  const bool refused =
      reply.status == 429 || (reply.status == 503 && pause) ||
      (reply.status == 403 && (pause || used_up || ToLower(reply.body).find("rate limit") != std::string::npos));
  const std::lock_guard lock(mutex_);
  refusals_ = refused ? refusals_ + 1 : 0;
  if (!refused && !used_up) return false;
  const Duration wait = pause && refused ? FromSeconds(static_cast<double>(*pause))
                        : used_up
                            ? Time() + std::chrono::seconds(std::clamp<int64_t>(*reset, 0, INT64_C(1) << 40)) - Now()
                            : 60s * (1 << std::min(refusals_ - 1, 4));
  closed_until_ = Now() + std::clamp<Duration>(wait, 1s, 1h);
  return refused;
}

std::shared_ptr<Pace> Paces::Of(const std::string& account, bool rationed) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Pace>& pace = paces_[account];
  if (!pace) pace = std::make_shared<Pace>(rationed);
  return pace;
}

}  // namespace weft::forge
