#include "weft/runner/runner.h"

#include <sys/prctl.h>

#include <algorithm>
#include <deque>
#include <set>

#include <spdlog/spdlog.h>

#include "runner/slots.h"
#include "weft/base/crypto.h"
#include "weft/base/overloaded.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::runner {
namespace {

constexpr size_t kMostUnacknowledgedBytes = 32 << 20;
constexpr Duration kFirstRedial(50);
constexpr Duration kSlowestRedial(1000);
constexpr Duration kAbortPatience(3000);

Descriptor LockWorkFolder(const Path& folder) {
  MakePrivateFolder(folder);
  std::optional<Descriptor> lock = TryLockFolder(folder);
  if (lock) return std::move(*lock);
  throw Error(Error::kConflict, "another runner is using the work folder {}: give this one its own --name or --work",
              folder.string());
}

}  // namespace

struct Runner::Impl {
  struct Unacknowledged {
    model::JobId job;
    std::string message;
    bool is_last;
  };

  Impl(net::Loop& loop, Options given)
      : options(std::move(given)),
        lock(LockWorkFolder(options.work)),
        dialer(loop, options.daemon),
        slots(loop, options,
              [this](model::JobId job, std::string message, bool is_last) {
                Report({job, std::move(message), is_last});
              }),
        timer(loop),
        abort_timer(loop) {
    prctl(PR_SET_DUMPABLE, 0);  // jobs run as this user, and could otherwise read the token out of /proc
    for (const std::string& label : MachineLabels()) {
      const auto same = [&](const std::string& other) { return EqualsIgnoreCase(other, label); };
      if (std::ranges::none_of(options.labels, same)) options.labels.push_back(label);
    }
    Dial();
  }

  void Dial() {
    dialer.Dial(protocol::kConnectPath, [this](net::Dialer::Outcome outcome) {
      if (const Error* error = std::get_if<Error>(&outcome)) {
        return error->kind() == Error::kUnavailable ? Redial(error->what()) : Halt(*error);
      }
      channel = std::get<0>(std::move(outcome));
      channel->Start(
          {[this](const std::string& bytes) { Receive(bytes); }, [this](const std::string& why) { Redial(why); }});
      channel->Send(protocol::Encode(protocol::Hello{.name = options.name,
                                                     .session = session,
                                                     .labels = options.labels,
                                                     .slots = options.slots,
                                                     .holding = {jobs.begin(), jobs.end()}}));
      silent_beats = 0;
      Beat();
    });
  }

  void Redial(const std::string& why) {
    if (redial_pause == kFirstRedial) spdlog::warn("out of touch with the daemon, and trying again: {}", why);
    channel.reset();
    welcomed = false;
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
    std::visit(
        Overloaded{[&](const protocol::Welcome& welcome) { Join(welcome); },
                   [&](const protocol::Refusal& refusal) { Halt(Error(Error::kConflict, "{}", refusal.message)); },
                   [&](const protocol::Assignment& assignment) {
                     if (!jobs.insert(assignment.job).second) return;
                     spdlog::info("job {} started: {}", assignment.job, SafeName(assignment.key));
                     slots.Start(assignment.job, bytes);
                     if (aborting) Abort();
                   },
                   [&](const protocol::Stop& stop) { slots.Stop(stop); },
                   [&](const protocol::Acknowledge& stored) { Forget(stored.count); },
                   [&](const protocol::Drain&) {
                     drain_confirmed = true;
                     StopIfDone();
                   },
                   [](const auto& /*needs no answer*/) {}},
        message);
  }

  void Join(const protocol::Welcome& welcome) {
    spdlog::info("'{}' joined {} with {}: {}", options.name, options.daemon.url, Count(options.slots, "slot"),
                 fmt::join(options.labels, ", "));
    welcomed = true;
    drain_confirmed = false;
    timeout = welcome.timeout;
    redial_pause = kFirstRedial;
    if (draining) channel->Send(protocol::Encode(protocol::Drain{}));
    for (const Unacknowledged& kept : outbox) channel->Send(kept.message);
    Beat();
    if (options.on_joined) options.on_joined();
  }

  void Report(Unacknowledged report) {
    if (welcomed) channel->Send(report.message);
    outbox_bytes += report.message.size();
    outbox.push_back(std::move(report));
    slots.SetPaused(!aborting && outbox_bytes > kMostUnacknowledgedBytes);
  }

  void Forget(int count) {
    for (; count > 0 && !outbox.empty(); --count, outbox.pop_front()) {
      outbox_bytes -= outbox.front().message.size();
      if (outbox.front().is_last) jobs.erase(outbox.front().job);
    }
    slots.SetPaused(!aborting && outbox_bytes > kMostUnacknowledgedBytes);
    StopIfDone();
  }

  void Drain() {
    if (!std::exchange(draining, true) && welcomed) channel->Send(protocol::Encode(protocol::Drain{}));
    StopIfDone();
  }

  void Abort() {
    if (!std::exchange(aborting, true)) abort_timer.Start(kAbortPatience, [this] { Halt(std::nullopt); });
    slots.SetPaused(false);
    for (const model::JobId job : std::set(jobs)) {
      slots.Stop({job, true, fmt::format("The runner '{}' was stopped while it ran this job.", options.name)});
    }
    Drain();
  }

  void StopIfDone() {
    if (draining && jobs.empty() && (drain_confirmed || !welcomed)) Halt(std::nullopt);
  }

  void Halt(const std::optional<Error>& error) {
    channel.reset();
    welcomed = false;
    timer.Cancel();
    abort_timer.Cancel();
    if (options.on_stopped) std::exchange(options.on_stopped, nullptr)(error);
  }

  Options options;
  const Descriptor lock;
  const std::string session = Hex(RandomBytes(8));
  net::Dialer dialer;
  Slots slots;
  std::unique_ptr<net::Channel> channel;
  net::Timer timer;  // for the next heartbeat, or the next dial
  net::Timer abort_timer;
  Duration timeout = std::chrono::seconds(60);
  Duration redial_pause = kFirstRedial;
  int silent_beats = 0;
  bool welcomed = false;
  bool draining = false;
  bool drain_confirmed = false;
  bool aborting = false;

  std::set<model::JobId> jobs;  // from their assignment until their end is acknowledged
  std::deque<Unacknowledged> outbox;
  size_t outbox_bytes = 0;
};

Runner::Runner(net::Loop& loop, Options options) : impl_(std::make_unique<Impl>(loop, std::move(options))) {}
Runner::~Runner() = default;

void Runner::Drain() { impl_->Drain(); }
void Runner::Abort() { impl_->Abort(); }
size_t Runner::job_count() const { return impl_->jobs.size(); }

}  // namespace weft::runner
