// A slot's process. One thread listens to the runner, one runs jobs, and one sends what a running job has gathered.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <thread>

#include "runner/children.h"
#include "runner/container/containers.h"
#include "runner/job.h"
#include "weft/net/channel.h"
#include "weft/runner/runner.h"

namespace weft::runner {
namespace {

constexpr auto kReportInterval = std::chrono::milliseconds(100);

class SlotProcess {
 public:
  SlotProcess(net::BlockingChannel& channel, SlotSetup setup) : channel_(channel), slot_(std::move(setup)) {}

  void Run() {
    std::thread listener(&SlotProcess::Listen, this);
    std::thread ticker(&SlotProcess::Tick, this);
    while (const std::shared_ptr<Job> job = NextJob()) {
      ClaimFolder();
      SetLimits(job->assignment.limits);
      RunJob(*job);
      const std::lock_guard lock(mutex_);
      if (job_ == job) job_.reset();
    }
    listener.join();
    ticker.join();
  }

 private:
  // The slot of a runner that was killed may still be clearing this folder up.
  void ClaimFolder() {
    if (folder_lock_) return;
    mkdir(slot_.setup.folder.c_str(), 0777);  // if that fails, so does the job, and says why
    folder_lock_ = Descriptor(open(slot_.setup.folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    flock(folder_lock_.get(), LOCK_EX);
  }

  std::shared_ptr<Job> NextJob() {
    std::unique_lock lock(mutex_);
    work_.wait(lock, [this] { return job_ || closed_; });
    return job_;
  }

  void Listen() {
    while (const std::optional<std::string> bytes = channel_.Receive()) {
      protocol::Message message = protocol::Decode(*bytes);
      std::unique_lock lock(mutex_);
      if (auto* assignment = std::get_if<protocol::Assignment>(&message)) {
        job_ = std::make_shared<Job>(slot_, std::move(*assignment), [this](const protocol::Message& report) {
          channel_.Send(protocol::Encode(report));
        });
        if (ticker_idle_) ticks_.notify_one();
        lock.unlock();
        work_.notify_one();
      } else if (const auto* stop = std::get_if<protocol::Stop>(&message);
                 stop != nullptr && job_ && job_->assignment.job == stop->job) {
        job_->Stop(*stop);
        if (stop->force) Enforce(job_);
      }
    }
    // The runner is gone, however that came about, and no job may outlive it.
    const std::lock_guard lock(mutex_);
    closed_ = true;
    if (job_) job_->Stop({.force = true});
    if (job_) Enforce(job_);
    work_.notify_one();
    ticks_.notify_one();
  }

  // The job's own thread may be stuck where it cannot heed anything, as on a dead mount. Then the slot goes with it.
  static void Enforce(const std::shared_ptr<Job>& job) {
    const auto patience = job->containers->in_use() ? std::chrono::seconds(120) : std::chrono::seconds(5);
    std::thread([patience, stuck = std::weak_ptr(job)] {
      std::this_thread::sleep_for(patience);
      if (stuck.expired()) return;
      KillAll();
      std::_Exit(1);
    }).detach();
  }

  void Tick() {
    std::unique_lock lock(mutex_);
    while (!closed_) {
      ticker_idle_ = true;
      ticks_.wait(lock, [this] { return job_ || closed_; });
      ticker_idle_ = false;
      ticks_.wait_for(lock, kReportInterval, [this] { return closed_; });
      const std::shared_ptr<Job> job = job_;
      lock.unlock();
      ReapStrays();
      if (job) job->reporter.Flush();
      lock.lock();
    }
  }

  net::BlockingChannel& channel_;
  Slot slot_;
  Descriptor folder_lock_;
  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable ticks_;
  std::shared_ptr<Job> job_;
  bool ticker_idle_ = false;
  bool closed_ = false;
};

}  // namespace

void RunSlot() {
  prctl(PR_SET_NAME, "weft-slot");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_DUMPABLE, 0);  // its memory holds a job's secrets
  // A service manager signals the whole unit. What becomes of jobs then is the runner's to say.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(signal, SIG_IGN);
  if (fcntl(kSlotChannel, F_SETFD, FD_CLOEXEC) != 0) throw Error(Error::kInvalid, "only a runner starts a slot");
  close(kSlotProgram);
  net::BlockingChannel channel((Descriptor(kSlotChannel)));
  if (const std::optional<std::string> setup = channel.Receive()) SlotProcess(channel, ParseJson(*setup)).Run();
}

}  // namespace weft::runner
