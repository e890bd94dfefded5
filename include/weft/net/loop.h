#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "weft/base/time.h"

namespace weft::net {

/// An event loop. Everything made from a loop belongs to the thread inside Run, calls back on that thread and never
/// from within the call that asked for it, and must be destroyed before the loop. Destroying a thing cancels its
/// callbacks. No descriptor of this module survives exec.
class Loop {
 public:
  Loop();
  ~Loop();

  /// Handles events until Stop, even while there are none to wait for.
  void Run();

  /// These three are thread-safe. Tasks run in the order posted.
  bool IsCurrent() const;
  void Stop();
  void Post(std::function<void()> task);

  /// For work that comes in floods, and also thread-safe. These tasks keep their own order, and after each
  /// fifth of a millisecond of them all other events get a turn.
  void PostBehind(std::function<void()> task);

  /// Calls `handler` each time the process gets one of `signals`.
  void OnSignals(const std::vector<int>& signals, std::function<void(int)> handler);

  struct Impl;
  Impl& impl() { return *impl_; }

 private:
  std::unique_ptr<Impl> impl_;
};

/// Calls back once after a delay, on the steady clock. The callback may restart or destroy its timer.
class Timer {
 public:
  explicit Timer(Loop& loop);
  ~Timer();

  /// Replaces what was pending.
  void Start(Duration delay, std::function<void()> callback);
  void Cancel();

 private:
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace weft::net
