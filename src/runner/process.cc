#include "runner/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <fstream>
#include <memory>
#include <optional>

#include "weft/base/error.h"

namespace weft::runner {
namespace {

using namespace std::chrono_literals;
using ProcessClock = std::chrono::steady_clock;

constexpr int kGlanceMs = 50;
constexpr size_t kReadSize = 256 << 10;
constexpr auto kPipeGrace = 5s;
constexpr std::array<std::pair<std::chrono::milliseconds, int>, 3> kEscalation = {
    {{0ms, SIGINT}, {7500ms, SIGTERM}, {10s, SIGKILL}}};

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw ErrnoError("cannot make a pipe");
    reading = Descriptor(ends[0]);
    writing = Descriptor(ends[1]);
  }

  void Pump(const pollfd& polled, const std::function<void(std::string_view)>& deliver) {
    if (polled.revents == 0) return;
    thread_local const auto buffer = std::make_unique_for_overwrite<char[]>(kReadSize);
    const size_t count = ReadSome(reading.get(), buffer.get(), kReadSize, "a step's output");
    if (count == 0) reading = {};
    if (count > 0) deliver({buffer.get(), count});
    // A writer that fills the pipe gets a larger one. Giving one to all would use up the user's allowance.
    if (count >= (32 << 10) && !std::exchange(enlarged, true)) fcntl(reading.get(), F_SETPIPE_SZ, 1 << 20);
  }

  Descriptor reading;
  Descriptor writing;
  bool enlarged = false;
};

int64_t CountOutOfMemoryKills() {
  std::ifstream counters("/proc/vmstat");
  std::string name;
  int64_t count = 0;
  while (counters >> name >> count && name != "oom_kill") continue;
  return name == "oom_kill" ? count : 0;
}

// A child that is reaped, killed if need be, when this goes.
class Supervised {
 public:
  Supervised(pid_t pid, const Watch& watch)
      : pid_(pid), watch_(watch), ended_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))) {}
  Supervised(const Supervised&) = delete;

  ~Supervised() {
    if (pid_ == 0) return;
    kill(-pid_, SIGKILL);
    Reap(pid_);
  }

  // Readable once it has exited; or -1, where the kernel has no pidfd and only a glance can tell.
  int descriptor() const { return ended_.get(); }

  bool HasExited() const {
    siginfo_t info{};
    return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
  }

  void Heed(Urge urge) {
    if (urge == Urge::kGo && !urged_at_) return;
    if (!urged_at_) urged_at_ = ProcessClock::now();
    if (urge == Urge::kKill) stage_ = std::max(stage_, kEscalation.size() - 1);
    if (stage_ == kEscalation.size()) return;
    if (urge != Urge::kKill && ProcessClock::now() - *urged_at_ < kEscalation.at(stage_).first) return;
    const int signal = kEscalation.at(stage_++).second;
    if (watch_.also_signal) watch_.also_signal(signal);
    kill(-pid_, signal);
  }

  bool urged() const { return urged_at_.has_value(); }

  Exit Finish() {
    // A shell's background children ignore INT. While the leader is not reaped, the group's id is still theirs.
    if (urged()) kill(-pid_, SIGTERM);
    rusage usage{};
    const int status = Reap(std::exchange(pid_, 0), &usage);
    const auto time = [](timeval value) {
      return std::chrono::seconds(value.tv_sec) + std::chrono::microseconds(value.tv_usec);
    };
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 0,
            WIFSIGNALED(status) ? WTERMSIG(status) : 0,
            urged(),
            std::chrono::round<Duration>(time(usage.ru_utime) + time(usage.ru_stime)),
            usage.ru_maxrss * 1024,
            status != 0 && !urged() && kills_before_ && CountOutOfMemoryKills() > *kills_before_};
  }

  // Not at the start: most steps are over sooner than they could use memory up, and so never pay for the count.
  void NoteKillsSoFar() {
    if (!kills_before_ && ProcessClock::now() - started_at_ > 20ms) kills_before_ = CountOutOfMemoryKills();
  }

 private:
  pid_t pid_;
  const Watch& watch_;
  const Descriptor ended_;
  std::optional<ProcessClock::time_point> urged_at_;
  size_t stage_ = 0;
  const ProcessClock::time_point started_at_ = ProcessClock::now();
  std::optional<int64_t> kills_before_;
};

}  // namespace

int Exit::FatalSignal() const {
  constexpr std::array kFatal = {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV, SIGXCPU, SIGXFSZ, SIGSYS};
  return signal != 0 ? signal : std::ranges::find(kFatal, code - 128) != kFatal.end() ? code - 128 : 0;
}

std::string Exit::Describe() const {
  const std::string how = signal == 0 ? fmt::format("Process completed with exit code {}.", code)
                                      : fmt::format("Process was ended by signal {} ({}).", signal, strsignal(signal));
  if (out_of_memory) return how + " Meanwhile the kernel killed a process for want of memory.";
  return how +
         (signal == 0 && FatalSignal() != 0 ? fmt::format(" That stands for SIG{}.", sigabbrev_np(FatalSignal())) : "");
}

Exit RunProcess(const Launch& launch, const Watch& watch) {
  Pipe output;
  std::optional<Pipe> errors;
  if (watch.on_errors) errors.emplace();
  Supervised child(Spawn(launch, {{output.writing.get(), STDOUT_FILENO},
                                  {(errors ? *errors : output).writing.get(), STDERR_FILENO}}),
                   watch);
  output.writing = {};
  if (errors) errors->writing = {};

  std::optional<Exit> exit;
  ProcessClock::time_point give_up_at;
  const auto reading = [&] { return output.reading || (errors && errors->reading); };
  while (!exit || (reading() && ProcessClock::now() < give_up_at)) {
    std::array<pollfd, 3> polled = {{{output.reading.get(), POLLIN, 0},
                                     {errors ? errors->reading.get() : -1, POLLIN, 0},
                                     {exit ? -1 : child.descriptor(), POLLIN, 0}}};
    poll(polled.data(), polled.size(), child.descriptor() < 0 && !reading() ? 1 : kGlanceMs);
    output.Pump(polled[0], watch.on_output);
    if (errors) errors->Pump(polled[1], watch.on_errors);
    const Urge urge = watch.urge ? watch.urge() : Urge::kGo;
    if (!exit && (polled[2].revents != 0 || child.descriptor() < 0) && child.HasExited()) {
      exit = child.Finish();
      give_up_at = ProcessClock::now() + kPipeGrace;
    }
    if (!exit) child.NoteKillsSoFar();
    if (!exit) child.Heed(urge);
    if (exit && urge != Urge::kGo) give_up_at = std::min(give_up_at, ProcessClock::now() + 500ms);
  }
  exit->held_pipe = std::move(output.reading);
  return std::move(*exit);
}

}  // namespace weft::runner
