#pragma once

#include <sys/types.h>

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "runner/slot_setup.h"
#include "weft/net/channel.h"
#include "weft/protocol/messages.h"
#include "weft/runner/runner.h"

namespace weft::runner {

// A runner's slots. Each is a process, started ahead of time, that runs one job after another. For the loop's thread.
class Slots {
 public:
  // Takes each Report and Finish, encoded.
  using Listener = std::function<void(model::JobId job, std::string message, bool is_last)>;

  Slots(net::Loop& loop, const Options& options, Listener listener);

  // Takes an encoded Assignment.
  void Start(model::JobId job, std::string assignment);
  void Stop(const protocol::Stop& stop);

  // While paused, slots are not heard, and so jobs that write a lot wait.
  void SetPaused(bool paused);

 private:
  struct Slot {
    SlotSetup setup;
    pid_t pid = 0;
    std::unique_ptr<net::Channel> channel;
    model::JobId job = 0;
  };

  void Launch(Slot& slot);
  void Receive(Slot& slot, std::string message);
  void Bury(Slot& slot);
  void Dispatch();
  void FinishWithout(model::JobId job, model::Conclusion conclusion, const std::string& reason);

  net::Loop& loop_;
  const Listener listener_;
  std::vector<Slot> slots_;
  std::deque<std::pair<model::JobId, std::string>> backlog_;
  bool paused_ = false;
};

}  // namespace weft::runner
