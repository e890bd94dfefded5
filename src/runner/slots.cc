#include "runner/slots.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include <spdlog/spdlog.h>

#include "runner/children.h"

namespace weft::runner {
namespace {

// With more slots than devices, slots share them in turn.
std::vector<std::string> ShareOfGpus(const std::vector<std::string>& gpus, size_t slot, size_t slots) {
  if (gpus.empty()) return {};
  if (gpus.size() < slots) return {gpus[slot % gpus.size()]};
  return {&gpus[slot * gpus.size() / slots], gpus.data() + (slot + 1) * gpus.size() / slots};
}

}  // namespace

Slots::Slots(net::Loop& loop, const Options& options, Listener listener)
    : loop_(loop), listener_(std::move(listener)), slots_(options.slots) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // for the jobs of a slot that dies
  const Path work = std::filesystem::canonical(options.work);
  for (size_t i = 0; i < slots_.size(); ++i) {
    SlotSetup& setup = slots_[i].setup;
    setup = {options.name,
             options.daemon.url,
             work / std::to_string(i + 1),
             ShareOfGpus(options.gpus, i, slots_.size()),
             options.settings,
             options.confine_hosted_jobs};
    if (setup.settings.tool_cache.empty()) setup.settings.tool_cache = work / "tools";
    Launch(slots_[i]);
  }
}

void Slots::Launch(Slot& slot) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw ErrnoError("cannot make a socket for a slot");
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  // Through /proc, so that it is this very program even after an upgrade. It gets no output of ours to hold open.
  const Descriptor nowhere = OpenFile("/dev/null", O_WRONLY);
  slot.pid = Spawn({{"/proc/self/exe", std::string(kSlotCommand)}, OwnEnvironment(), "/"},
                   {{nowhere.get(), STDOUT_FILENO}, {theirs.get(), kSlotChannel}});
  slot.channel = net::OpenLocalChannel(loop_, std::move(ours));
  slot.channel->Start({[this, &slot](std::string message) { Receive(slot, std::move(message)); },
                       [this, &slot](const std::string& /*why*/) { Bury(slot); }});
  slot.channel->SetPaused(paused_);
  slot.channel->Send(DumpJson(slot.setup));
}

void Slots::Receive(Slot& slot, std::string message) {
  const bool is_last = protocol::TypeOf(message) == protocol::Finish::kType;
  listener_(is_last ? std::exchange(slot.job, 0) : slot.job, std::move(message), is_last);
  if (is_last) Dispatch();
}

// It is started again only when there is a job for it, so that one which cannot start does not spin.
void Slots::Bury(Slot& slot) {
  slot.channel.reset();
  kill(slot.pid, SIGKILL);
  const int status = Reap(slot.pid);
  KillStrays();
  const std::string fate =
      WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : fmt::format("exit code {}", WEXITSTATUS(status));
  spdlog::warn("the slot in {} ended: {}", slot.setup.folder, fate);
  if (slot.job != 0) {
    FinishWithout(std::exchange(slot.job, 0), model::Conclusion::kFailure,
                  fmt::format("The process that ran it on '{}' died ({}).", slot.setup.runner_name, fate));
  }
  Dispatch();
}

void Slots::FinishWithout(model::JobId job, model::Conclusion conclusion, const std::string& reason) {
  // The daemon takes a time to come for the moment that it hears this.
  const protocol::Finish finish{
      .report = {job}, .conclusion = conclusion, .reason = reason, .time = Now() + std::chrono::days(1)};
  listener_(job, protocol::Encode(finish), true);
}

void Slots::Start(model::JobId job, std::string assignment) {
  backlog_.emplace_back(job, std::move(assignment));
  Dispatch();
}

// The lowest free slot is taken, since its work trees are the likeliest to be warm.
void Slots::Dispatch() {
  while (!backlog_.empty()) {
    const auto slot = std::ranges::find(slots_, 0, &Slot::job);
    if (slot == slots_.end()) return;
    auto [job, assignment] = std::move(backlog_.front());
    backlog_.pop_front();
    try {
      if (!slot->channel) Launch(*slot);
      slot->job = job;
      slot->channel->Send(std::move(assignment));
    } catch (const Error& error) {
      FinishWithout(job, model::Conclusion::kFailure, error.what());
    }
  }
}

void Slots::Stop(const protocol::Stop& stop) {
  if (const auto slot = std::ranges::find(slots_, stop.job, &Slot::job); slot != slots_.end()) {
    slot->channel->Send(protocol::Encode(stop));
  } else if (std::erase_if(backlog_, [&](const auto& waiting) { return waiting.first == stop.job; }) > 0) {
    FinishWithout(stop.job, stop.reason.empty() ? model::Conclusion::kCancelled : model::Conclusion::kFailure,
                  stop.reason);
  }
}

void Slots::SetPaused(bool paused) {
  if (std::exchange(paused_, paused) == paused) return;
  for (const Slot& slot : slots_) {
    if (slot.channel) slot.channel->SetPaused(paused);
  }
}

}  // namespace weft::runner
