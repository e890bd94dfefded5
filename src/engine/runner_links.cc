#include "engine/runner_links.h"

#include <spdlog/spdlog.h>

#include "weft/base/environment.h"
#include "weft/base/overloaded.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::engine {
namespace {

using SteadyClock = std::chrono::steady_clock;

// A runner that writes faster than the disk is made to wait, so that its logs do not pile up in memory.
constexpr size_t kMostUnsavedBytes = 4 << 20;

}  // namespace

struct RunnerLinks::Link {
  Link(net::Loop& loop, std::unique_ptr<net::Channel> opened) : channel(std::move(opened)), watchdog(loop) {}

  Duration Silence() const { return std::chrono::floor<Duration>(SteadyClock::now() - last_heard); }

  std::unique_ptr<net::Channel> channel;
  net::Timer watchdog;
  CallerPtr caller;
  std::string address;
  std::string name;  // empty until it has been welcomed
  std::string session;
  SteadyClock::time_point last_heard = SteadyClock::now();
  size_t unsaved_bytes = 0;
};

RunnerLinks::RunnerLinks(net::Loop& loop, Engine& engine, Dispatcher& dispatcher)
    : loop_(loop), engine_(engine), dispatcher_(dispatcher), timeout_(engine.settings().runner_timeout) {
  dispatcher_.find_sender = [this](const std::string& runner) {
    const auto found = by_name_.find(runner);
    return [weak = std::weak_ptr(found != by_name_.end() ? found->second : nullptr)](std::string bytes) {
      if (const LinkPtr link = weak.lock()) link->channel->Send(std::move(bytes));
    };
  };
}

void RunnerLinks::Accept(std::unique_ptr<net::Channel> channel, CallerPtr caller, std::string address) {
  const auto link = std::make_shared<Link>(loop_, std::move(channel));
  link->caller = std::move(caller);
  link->address = std::move(address);
  links_.insert(link);
  link->channel->Start({[this, weak = std::weak_ptr(link)](const std::string& bytes) { Receive(weak.lock(), bytes); },
                        [this, weak = std::weak_ptr(link)](const std::string& why) { Drop(weak.lock(), why); }});
  Watch(link);
}

void RunnerLinks::ExpelRevoked() {
  for (const LinkPtr& link : std::set(links_)) {
    if (link->caller->revoked) Drop(link, "its token was revoked");
  }
}

void RunnerLinks::HangUp(const std::string& name) {
  if (const auto found = by_name_.find(name); found != by_name_.end())
    Drop(LinkPtr(found->second), "its allocation has ended");
}

void RunnerLinks::Watch(const LinkPtr& link) {
  // While the daemon does not read, the silence is its own, and it has no heartbeats to echo.
  if (link->unsaved_bytes > kMostUnsavedBytes) {
    link->last_heard = SteadyClock::now();
    link->channel->Send(protocol::Encode(protocol::Heartbeat{}));
  }
  if (link->Silence() >= timeout_) return Drop(link, "it fell silent");
  link->watchdog.Start(std::min(timeout_ - link->Silence(), timeout_ / 2),
                       [this, weak = std::weak_ptr(link)] { Watch(weak.lock()); });
}

void RunnerLinks::Drop(const LinkPtr& link, const std::string& why) {
  links_.erase(link);
  if (link->name.empty()) return;
  by_name_.erase(link->name);
  spdlog::info("runner '{}' left: {}", link->name, why);
  dispatcher_.Handle(scheduler::RunnerLeft{link->name, Now() - link->Silence(), link->caller->revoked});
}

void RunnerLinks::Receive(const LinkPtr& link, const std::string& bytes) {
  if (link->caller->revoked) return Drop(link, "its token was revoked");
  link->last_heard = SteadyClock::now();
  protocol::Message message;
  try {
    message = protocol::Decode(bytes);
  } catch (const Error& error) {
    return Drop(link, error.what());
  }
  if (link->name.empty()) {
    if (auto* hello = std::get_if<protocol::Hello>(&message)) Greet(link, std::move(*hello));
    return;
  }
  std::visit(Overloaded{[&](protocol::Heartbeat&) { link->channel->Send(bytes); },
                        [&](protocol::Pause& pause) {
                          dispatcher_.Handle(
                              scheduler::RunnerPaused{link->name, pause.why},
                              {.committed = [send = dispatcher_.find_sender(link->name), bytes] { send(bytes); }});
                        },
                        [&](protocol::Report& report) { Record(link, std::move(report), bytes.size(), std::nullopt); },
                        [&](protocol::Finish& finish) {
                          protocol::Report report = std::move(finish.report);
                          Record(link, std::move(report), bytes.size(), std::move(finish));
                        },
                        [](auto& /*not for the daemon*/) {}},
             message);
}

std::optional<protocol::Refusal> RunnerLinks::Objection(const Link& link, const protocol::Hello& hello) const {
  using protocol::Refusal;
  constexpr size_t kLongestName = 200, kMostLabels = 1000;
  if (hello.version != protocol::kVersion) {
    return Refusal{
        fmt::format("this runner speaks protocol {} and the daemon (Weft {}) speaks {}: install the same release",
                    hello.version, Version(), protocol::kVersion)};
  }
  if (hello.name.empty() || hello.name.size() > kLongestName || hello.name != SafeName(hello.name) || hello.slots < 1 ||
      hello.slots > 1 << 16 || hello.labels.size() > kMostLabels || hello.hardware.gpus.size() > kMostLabels) {
    return Refusal{
        fmt::format("a runner needs a name of up to {} plain characters, a slot, and at most {} labels and GPUs",
                    kLongestName, kMostLabels)};
  }
  if (const auto allocation = engine_.store().Read().FindAllocation(link.caller->name)) {
    const bool is_first = allocation->session.empty() || allocation->session == hello.session;
    if (hello.name != allocation->name || hello.session.empty() || !is_first || allocation->ending)
      return Refusal{fmt::format("this token serves one start of the runner '{}' alone", allocation->name)};
  }
  const auto found = by_name_.find(hello.name);
  if (found != by_name_.end() && (found->second->session != hello.session || found->second->caller != link.caller)) {
    return Refusal{fmt::format("another runner named '{}' is online: give this one its own --name", hello.name), false,
                   true};
  }
  if (!dispatcher_.scheduler().MayJoin(hello.name, link.caller->name)) {
    return Refusal{fmt::format(
        "a runner named '{}' has jobs under another token: give this one its own --name, or wait for them to end",
        hello.name)};
  }
  if (!hello.daemon.empty() && hello.daemon != engine_.keys().instance()) {
    return Refusal{"its jobs came from another daemon, or from this one before a backup was restored", true};
  }
  return std::nullopt;
}

void RunnerLinks::Greet(const LinkPtr& link, protocol::Hello hello) {
  const std::optional<protocol::Refusal> refusal = Objection(*link, hello);
  engine_.audit().Note(link->caller->name, link->address,
                       fmt::format("join as the runner '{}' with {}", hello.name, fmt::join(hello.labels, ", ")),
                       refusal ? "refused: " + refusal->message : "joined");
  if (refusal) {
    link->channel->Send(protocol::Encode(*refusal));
    return link->channel->Close();
  }
  const auto found = by_name_.find(hello.name);
  if (found != by_name_.end()) links_.erase(found->second);  // the same runner, whose old connection has not timed out
  link->name = hello.name;
  link->session = hello.session;
  by_name_[hello.name] = link;
  spdlog::info("runner '{}' joined with {}: {}", hello.name, Count(hello.slots, "slot"), fmt::join(hello.labels, ", "));
  link->channel->Send(protocol::Encode(protocol::Welcome{timeout_, engine_.keys().instance()}));
  dispatcher_.Handle(
      scheduler::RunnerJoined{
          hello.name, hello.session, hello.labels, hello.slots, hello.holding, link->caller->name, link->caller->repo,
          hello.pause, hello.hardware, hello.disposable,
          hello.time_left ? std::optional(Now() + std::clamp<Duration>(*hello.time_left, {}, std::chrono::years(10)))
                          : std::nullopt},
      {[token = link->caller->name, session = hello.session](store::Writer& writer) {
        writer.ClaimAllocation(token, session);
        return std::nullopt;
      }});
}

void RunnerLinks::Record(const LinkPtr& link, protocol::Report report, size_t size,
                         std::optional<protocol::Finish> finish) {
  std::optional<scheduler::Event> event;
  store::Notes notes;
  if (finish) {
    event = scheduler::JobFinished{
        link->name, report.job, finish->conclusion, finish->reason, expr::FromJson(finish->outputs), finish->time};
    notes = {std::move(finish->annotations), std::move(finish->summary), finish->tests.value_or(model::TestResults())};
  }
  link->unsaved_bytes += size;
  link->channel->SetPaused(link->unsaved_bytes > kMostUnsavedBytes);
  auto change = [runner = link->name, caller = link->caller, report = std::move(report),
                 notes = std::move(notes)](store::Writer& writer) {
    const std::optional<model::RunId> run = writer.Revise(report.job, runner, caller->name);
    if (run && report.steps) writer.SetSteps(report.job, *report.steps);
    if (run && report.log) writer.AddLogChunk(report.job, *report.log);
    if (run && !notes.empty()) writer.SetNotes(report.job, notes);
    return run;
  };
  auto acknowledge = [weak = std::weak_ptr(link), size] {
    const LinkPtr same = weak.lock();
    if (!same) return;
    same->unsaved_bytes -= size;
    same->channel->SetPaused(same->unsaved_bytes > kMostUnsavedBytes);
    same->channel->Send(protocol::Encode(protocol::Acknowledge{1}));
  };
  dispatcher_.Handle(std::move(event), {std::move(change), std::move(acknowledge)});
}

}  // namespace weft::engine
