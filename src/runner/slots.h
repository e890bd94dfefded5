#pragma once

#include <sys/types.h>

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "runner/enclosure.h"
#include "runner/housekeeping.h"
#include "weft/net/channel.h"
#include "weft/protocol/messages.h"
#include "weft/runner/runner.h"

namespace weft::runner {

// A runner's slots. Each is a process, started ahead of time, that runs one job after another; or, in a sandbox, one
// that is started for each job. For the loop's thread.
class Slots {
 public:
  // Takes each Report and Finish, encoded.
  using Listener = std::function<void(model::JobId job, std::string message, bool is_last)>;

  Slots(net::Loop& loop, const Options& options, Housekeeping& housekeeping, Listener listener);

  void Start(const protocol::Assignment& assignment, std::string encoded);
  void Stop(const protocol::Stop& stop);

  // While paused, slots are not heard, and so jobs that write a lot wait.
  void SetPaused(bool paused);

 private:
  struct Slot {
    SlotSetup setup;
    pid_t pid = 0;
    std::unique_ptr<net::Channel> channel;
    model::JobId job = 0;
    std::vector<ino_t> hidden_inodes;
    std::string last_owner;
    Path kept_box;  // where its sandbox's folder goes afterwards; empty if nowhere
  };
  struct Waiting {
    model::JobId job = 0;
    std::string assignment;
    std::string owner;  // the repository whose sandboxes it may inherit from; empty for an ad hoc job
    std::vector<std::string> gpus;
  };

  void Launch(Slot& slot, SlotSetup setup, const std::vector<std::string>& gpus = {});
  void LaunchSandbox(Slot& slot, const Waiting& job);
  std::string End(Slot& slot);
  void Receive(Slot& slot, std::string message);
  void Bury(Slot& slot);
  void Dispatch();
  void FinishWithout(model::JobId job, model::Conclusion conclusion, const std::string& reason);

  net::Loop& loop_;
  const bool sandbox_;
  Enclosure enclosure_;
  Housekeeping& housekeeping_;
  const Listener listener_;
  std::vector<Slot> slots_;
  std::deque<Waiting> backlog_;
  bool paused_ = false;
};

}  // namespace weft::runner
