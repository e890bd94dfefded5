#include "weft/runner/runner.h"

#include <sys/prctl.h>

#include <algorithm>
#include <cstring>

#include <spdlog/spdlog.h>

#include "runner/outbox.h"
#include "runner/slots.h"
#include "weft/base/crypto.h"
#include "weft/base/overloaded.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

constexpr Duration kFirstRedial(50);
constexpr Duration kSlowestRedial(1000);
constexpr Duration kAbortPatience(3000);
constexpr Duration kChoreInterval(500);
constexpr std::string_view kSpent = "it takes just one job";

Options Completed(Options options) {
  MakePrivateFolder(options.work);
  options.work = std::filesystem::canonical(options.work);
  std::vector<std::string> labels = std::exchange(options.labels, {});
  std::ranges::move(MachineLabels(), std::back_inserter(labels));
  for (const std::string& label : labels) {
    const auto same = [&](const std::string& other) { return EqualsIgnoreCase(other, label); };
    if (std::ranges::none_of(options.labels, same)) options.labels.push_back(label);
  }
  return options;
}

Descriptor LockWorkFolder(const Path& folder) {
  std::optional<Descriptor> lock = TryLockFolder(folder);
  if (lock) return std::move(*lock);
  throw Error(Error::kConflict, "another runner is using the work folder {}: give this one its own --name or --work",
              folder.string());
}

// Jobs run as this user, and could otherwise read the token out of /proc.
void HideToken() {
  prctl(PR_SET_DUMPABLE, 0);
  if (char* token = std::getenv("WEFT_TOKEN")) std::memset(token, 0, std::strlen(token));
}

}  // namespace

struct Runner::Impl {
  Impl(net::Loop& loop, Options given)
      : options(Completed(std::move(given))),
        lock(LockWorkFolder(options.work)),
        outbox(options.work / "weft-spool"),
        housekeeping(options.work, options.settings),
        dialer(loop, options.daemon),
        slots(
            loop, options, housekeeping,
            [this](model::JobId job, std::string message, bool is_last) { Report(job, std::move(message), is_last); }),
        timer(loop),
        chore_timer(loop),
        abort_timer(loop) {
    HideToken();
    DoChores();
    Dial();
  }

  void Dial() {
    dialer.Dial(protocol::kConnectPath, [this](net::Dialer::Outcome outcome) {
      if (const Error* error = std::get_if<Error>(&outcome)) {
        // Whatever stands at the daemon's address during an upgrade is no reason to kill builds.
        const bool passing = error->kind() == Error::kUnavailable || (ever_welcomed && error->kind() != Error::kDenied);
        return passing ? Redial(error->what()) : Halt(*error);
      }
      channel = std::get<0>(std::move(outcome));
      channel->Start(
          {[this](const std::string& bytes) { Receive(bytes); }, [this](const std::string& why) { Redial(why); }});
      told_pause = WhyPaused();
      channel->Send(protocol::Encode(
          protocol::Hello{.name = options.name,
                          .session = session,
                          .labels = options.labels,
                          .slots = options.slots,
                          .holding = {outbox.jobs().begin(), outbox.jobs().end()},
                          .daemon = outbox.creditor(),
                          .pause = told_pause,
                          .hardware = options.machine.hardware,
                          .disposable = options.disposable,
                          .time_left = options.ends_at ? std::optional(*options.ends_at - Now()) : std::nullopt}));
      silent_beats = 0;
      Beat();
    });
  }

  void Redial(const std::string& why) {
    if (redial_pause == kFirstRedial) spdlog::warn("out of touch with the daemon, and trying again: {}", why);
    channel.reset();
    welcomed = false;
    Forward();
    timer.Start(std::exchange(redial_pause, std::min(redial_pause * 2, kSlowestRedial)), [this] { Dial(); });
    StopIfDone();
  }

  void Beat() {
    constexpr int kBeatsInTimeout = 4;
    if (silent_beats++ > kBeatsInTimeout) return Redial("the daemon fell silent");
    if (welcomed) channel->Send(protocol::Encode(protocol::Heartbeat{}));
    timer.Start(timeout / kBeatsInTimeout, [this] { Beat(); });
  }

  void Receive(const std::string& bytes) {
    silent_beats = 0;
    protocol::Message message;
    try {
      message = protocol::Decode(bytes);
    } catch (const Error& error) {
      return Redial(error.what());
    }
    std::visit(Overloaded{[&](const protocol::Welcome& welcome) { Join(welcome); },
                          [&](const protocol::Refusal& refusal) {
                            if (refusal.drop_jobs) return DropJobs(refusal.message);
                            // The name was this runner's first, and whoever has it now may soon leave.
                            if (refusal.name_taken && ever_welcomed) return Redial(refusal.message);
                            Halt(Error(Error::kConflict, "{}", refusal.message));
                          },
                          [&](const protocol::Assignment& assignment) {
                            if (!outbox.Take(assignment.job)) return;
                            spdlog::info("job {} started: {}", assignment.job, assignment.key);
                            slots.Start(assignment, bytes);
                            if (aborting) Abort();
                            if (options.ephemeral && draining.empty()) Drain(kSpent);
                          },
                          [&](const protocol::Stop& stop) { slots.Stop(stop); },
                          [&](const protocol::Acknowledge& stored) {
                            outbox.Acknowledge(stored.count);
                            Forward();
                            StopIfDone();
                          },
                          [&](const protocol::Pause& echo) {
                            drain_confirmed = !draining.empty() && echo.why == draining;
                            StopIfDone();
                          },
                          [](const auto& /*needs no answer*/) {}},
               message);
  }

  void Join(const protocol::Welcome& welcome) {
    spdlog::info("'{}' joined {} with {}: {}", options.name, options.daemon.url, Count(options.slots, "slot"),
                 fmt::join(options.labels, ", "));
    welcomed = ever_welcomed = true;
    drain_confirmed = false;
    timeout = welcome.timeout;
    redial_pause = kFirstRedial;
    outbox.SetInstance(welcome.instance);
    outbox.Rewind();
    if (!draining.empty()) told_pause.clear();  // for the echo that follows any job that is sent again
    TellPause();
    Beat();
    Forward();
    if (options.on_joined) options.on_joined();
  }

  // Those that still run are written off at a later try.
  void DropJobs(const std::string& why) {
    spdlog::warn("dropping {}: {}", Count(std::ssize(outbox.jobs()), "job"), why);
    for (const model::JobId job : std::set(outbox.jobs())) slots.Stop({job, true});
    outbox.WriteOff();
    Redial(why);
  }

  void Report(model::JobId job, std::string message, bool is_last) {
    outbox.Add(job, std::move(message), is_last);
    if (is_last) CheckDisk();  // before the daemon hears of a free slot
    Forward();
  }

  void Forward() {
    if (!welcomed) outbox.Spool();
    try {
      while (auto message = welcomed ? outbox.Next() : std::nullopt) channel->Send(std::move(*message));
    } catch (const Error& error) {
      return Halt(error);
    }
    slots.SetPaused(!aborting && outbox.overflowing());
  }

  void DoChores() {
    // A daemon that is there and does not acknowledge is as good as away.
    if (std::exchange(acknowledged_before, outbox.acknowledged()) == outbox.acknowledged()) outbox.Spool();
    Forward();
    CheckDisk();
    housekeeping.SweepIfDue();
    chore_timer.Start(kChoreInterval, [this] { DoChores(); });
  }

  void CheckDisk() {
    try {
      CheckRoom(options.work);
      if (std::exchange(disk_full, false)) spdlog::info("there is room on the disk again");
    } catch (const Error& error) {
      if (std::exchange(disk_full, true)) return;
      spdlog::error("taking no jobs for now: {}", error.what());
      housekeeping.MakeRoom();
    }
    TellPause();
  }

  std::string WhyPaused() const {
    return std::string(!draining.empty() ? draining : disk_full ? "its disk is full" : "");
  }

  void TellPause() {
    if (welcomed && std::exchange(told_pause, WhyPaused()) != WhyPaused())
      channel->Send(protocol::Encode(protocol::Pause{told_pause}));
  }

  void Drain(std::string_view why = model::kDraining) {
    draining = why;
    TellPause();
    StopIfDone();
  }

  void Abort() {
    if (!std::exchange(aborting, true)) abort_timer.Start(kAbortPatience, [this] { Halt(std::nullopt); });
    slots.SetPaused(false);
    for (const model::JobId job : std::set(outbox.jobs())) {
      slots.Stop({job, true, fmt::format("The runner '{}' was stopped while it ran this job.", options.name)});
    }
    Drain();
  }

  void StopIfDone() {
    if (!draining.empty() && outbox.jobs().empty() && (drain_confirmed || !welcomed)) Halt(std::nullopt);
  }

  void Halt(const std::optional<Error>& error) {
    channel.reset();
    welcomed = false;
    outbox.Spool();
    timer.Cancel();
    abort_timer.Cancel();
    if (options.on_stopped) std::exchange(options.on_stopped, nullptr)(error);
  }

  Options options;
  const Descriptor lock;
  const std::string session = Hex(RandomBytes(8));
  Outbox outbox;
  Housekeeping housekeeping;
  net::Dialer dialer;
  Slots slots;
  std::unique_ptr<net::Channel> channel;
  net::Timer timer;  // for the next heartbeat, or the next dial
  net::Timer chore_timer;
  net::Timer abort_timer;
  Duration timeout = std::chrono::seconds(60);
  Duration redial_pause = kFirstRedial;
  int silent_beats = 0;
  int64_t acknowledged_before = 0;  // at the last chores
  std::string told_pause;
  std::string_view draining;  // why; empty if it is not
  bool welcomed = false;
  bool ever_welcomed = false;
  bool disk_full = false;
  bool drain_confirmed = false;
  bool aborting = false;
};

Runner::Runner(net::Loop& loop, Options options) : impl_(std::make_unique<Impl>(loop, std::move(options))) {}
Runner::~Runner() = default;

void Runner::Drain() { impl_->Drain(); }
void Runner::Abort() { impl_->Abort(); }
size_t Runner::job_count() const { return impl_->outbox.jobs().size(); }

}  // namespace weft::runner
