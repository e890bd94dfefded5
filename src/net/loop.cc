#include "weft/net/loop.h"

#include <algorithm>
#include <csignal>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "net/asio.h"

namespace weft::net {
namespace {

void AwaitSignal(asio::signal_set& signals, std::function<void(int)> handler) {
  signals.async_wait([&signals, handler = std::move(handler)](ErrorCode error, int signal) {
    if (error) return;
    AwaitSignal(signals, handler);
    handler(signal);
  });
}

// Asio's handler would make system calls fail with EINTR on whichever thread takes the signal.
void RestartCallsAfter(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  action.sa_flags |= SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

Loop::Loop() : impl_(std::make_unique<Impl>()) {}

Loop::~Loop() = default;

void Loop::Run() {
  impl_->io.run();
  impl_->io.restart();
}

bool Loop::IsCurrent() const { return impl_->io.get_executor().running_in_this_thread(); }
void Loop::Stop() { impl_->io.stop(); }

void Loop::Post(std::function<void()> task) { impl_->Post(std::move(task)); }

void Loop::Impl::Post(std::function<void()> task) { asio::post(io, std::move(task)); }

void Loop::PostBehind(std::function<void()> task) { impl_->PostBehind(std::move(task)); }

void Loop::Impl::PostBehind(std::function<void()> task) {
  const std::lock_guard lock(mutex);
  backlog.push_back(std::move(task));
  if (!std::exchange(backlog_posted, true)) Post([this] { WorkOnBacklog(); });
}

void Loop::Impl::WorkOnBacklog() {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  std::unique_lock lock(mutex);
  while (!backlog.empty() && !io.stopped() && std::chrono::steady_clock::now() < end) {
    std::function<void()> task = std::move(backlog.front());
    backlog.pop_front();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
  }
  backlog_posted = !backlog.empty();
  if (backlog_posted) Post([this] { WorkOnBacklog(); });
}

void Loop::OnSignals(const std::vector<int>& signals, std::function<void(int)> handler) {
  asio::signal_set& set = impl_->signals.emplace_back(impl_->io);
  for (const int signal : signals) {
    set.add(signal);
    RestartCallsAfter(signal);
  }
  AwaitSignal(set, std::move(handler));
}

struct Timer::Impl {
  asio::steady_timer timer;
  std::function<void()> callback;
  uint64_t round = 0;  // Asio cannot cancel a wait that has expired but not yet been handled.
};

Timer::Timer(Loop& loop) : impl_(std::make_shared<Impl>(Impl{asio::steady_timer(loop.impl().io)})) {}

Timer::~Timer() = default;

void Timer::Start(Duration delay, std::function<void()> callback) {
  constexpr Duration kLongest = std::chrono::years(100);  // The clock's nanoseconds overflow not far beyond.
  impl_->callback = std::move(callback);
  impl_->timer.expires_after(std::clamp(delay, Duration(0), kLongest));
  impl_->timer.async_wait([weak = std::weak_ptr(impl_), round = ++impl_->round](ErrorCode) {
    const auto impl = weak.lock();
    if (impl && impl->round == round) std::exchange(impl->callback, nullptr)();
  });
}

void Timer::Cancel() {
  ++impl_->round;
  impl_->timer.cancel();
  impl_->callback = nullptr;
}

}  // namespace weft::net
