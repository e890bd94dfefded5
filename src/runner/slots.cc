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
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

// Or moving one into place could overwrite the other.
Descriptor AboveSlotDescriptors(const Descriptor& low) {
  return Descriptor(fcntl(low.get(), F_DUPFD_CLOEXEC, kSlotProgram + 1));
}

Path BoxOf(const SlotSetup& setup) { return Path(setup.folder) / "box"; }

}  // namespace

Slots::Slots(net::Loop& loop, const Options& options, Housekeeping& housekeeping, Listener listener)
    : loop_(loop),
      sandbox_(options.sandbox),
      enclosure_(options),
      housekeeping_(housekeeping),
      listener_(std::move(listener)),
      slots_(options.slots) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // for the jobs of a slot that dies
  for (size_t i = 0; i < slots_.size(); ++i) {
    slots_[i].setup = SetupOf(options, options.work / std::to_string(i + 1));
    if (!sandbox_ && (i == 0 || !options.short_lived)) Launch(slots_[i], slots_[i].setup);
  }
}

void Slots::Launch(Slot& slot, SlotSetup setup, const std::vector<std::string>& gpus) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw ErrnoError("cannot make a socket for a slot");
  Descriptor ours(ends[0]);
  const Descriptor theirs = AboveSlotDescriptors(Descriptor(ends[1]));
  // By descriptor, so that it is this very program even after an upgrade or in a sandbox. It gets no output of ours
  // to hold open.
  const Descriptor program = AboveSlotDescriptors(OpenFile("/proc/self/exe", O_PATH));
  const Descriptor nowhere = OpenFile("/dev/null", O_WRONLY);
  slot.hidden_inodes = enclosure_.HiddenInodes();
  std::vector<std::string> words = enclosure_.Prefix(setup, gpus);
  words.insert(words.end(), {fmt::format("/proc/self/fd/{}", kSlotProgram), std::string(kSlotCommand)});
  slot.pid = Spawn({std::move(words), sandbox_ ? InheritedEnvironment(setup.settings) : OwnEnvironment(), "/"},
                   {{nowhere.get(), STDOUT_FILENO}, {theirs.get(), kSlotChannel}, {program.get(), kSlotProgram}});
  slot.channel = net::OpenLocalChannel(loop_, std::move(ours));
  slot.channel->Start({[this, &slot](std::string message) { Receive(slot, std::move(message)); },
                       [this, &slot](const std::string& /*why*/) { Bury(slot); }});
  slot.channel->SetPaused(paused_);
  slot.channel->Send(DumpJson(setup));
}

// A sandbox gets the warm trees and tools that its own repository's jobs left, and no others.
void Slots::LaunchSandbox(Slot& slot, const Waiting& job) {
  const std::string& owner = job.owner;
  SlotSetup setup = slot.setup;
  setup.folder = BoxOf(slot.setup);
  for (const std::string& stale : {setup.folder, setup.folder + "-tmp"}) {
    housekeeping_.Discard(stale);
    if (std::filesystem::exists(stale)) throw Error(Error::kSystem, "cannot clear {} for the job", stale);
  }
  MakeFolders(Path(slot.setup.folder) / "warm");
  slot.kept_box =
      owner.empty() ? Path() : Path(slot.setup.folder) / "warm" / ("box-" + Hex(Sha256(owner)).substr(0, 16));
  std::error_code none_kept;
  std::filesystem::rename(slot.kept_box, setup.folder, none_kept);
  Launch(slot, std::move(setup), job.gpus);
}

// Returns how its process ended.
std::string Slots::End(Slot& slot) {
  slot.channel.reset();
  kill(slot.pid, SIGKILL);
  const int status = Reap(slot.pid);
  KillStrays();
  if (sandbox_) {
    const Path box = BoxOf(slot.setup);
    std::error_code not_kept;
    std::filesystem::last_write_time(box, std::filesystem::file_time_type::clock::now(), not_kept);
    std::filesystem::rename(box, slot.kept_box, not_kept);
    for (const std::string& rest : {box.native(), box.native() + "-tmp"}) housekeeping_.Discard(rest);
  }
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : fmt::format("exit code {}", WEXITSTATUS(status));
}

void Slots::Receive(Slot& slot, std::string message) {
  const bool is_last = protocol::TypeOf(message) == protocol::Finish::kType;
  if (is_last && sandbox_) End(slot);
  listener_(is_last ? std::exchange(slot.job, 0) : slot.job, std::move(message), is_last);
  if (is_last) Dispatch();
}

// It is started again only when there is a job for it, so that one which cannot start does not spin.
void Slots::Bury(Slot& slot) {
  const std::string fate = End(slot);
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

void Slots::Start(const protocol::Assignment& assignment, std::string encoded) {
  const std::string owner =
      assignment.ad_hoc || assignment.foreign ? "" : assignment.contexts["github"]["repository"].text();
  backlog_.push_back({assignment.job, std::move(encoded), ToLower(owner), assignment.gpus});
  Dispatch();
}

// A slot that last ran a job of that repository has its work tree warm. Failing that, the lowest is likeliest to.
void Slots::Dispatch() {
  while (!backlog_.empty()) {
    const auto slot = std::ranges::min_element(
        slots_, {}, [&](const Slot& one) { return std::pair(one.job != 0, one.last_owner != backlog_.front().owner); });
    if (slot->job != 0) return;
    slot->last_owner = backlog_.front().owner;
    Waiting next = std::move(backlog_.front());
    backlog_.pop_front();
    try {
      if (slot->channel && slot->hidden_inodes != enclosure_.HiddenInodes()) End(*slot);
      if (!slot->channel) sandbox_ ? LaunchSandbox(*slot, next) : Launch(*slot, slot->setup);
      slot->job = next.job;
      slot->channel->Send(std::move(next.assignment));
    } catch (const std::exception& error) {
      FinishWithout(next.job, model::Conclusion::kFailure, error.what());
    }
  }
}

void Slots::Stop(const protocol::Stop& stop) {
  if (const auto slot = std::ranges::find(slots_, stop.job, &Slot::job); slot != slots_.end()) {
    slot->channel->Send(protocol::Encode(stop));
    kill(slot->pid, SIGCONT);  // its job may have stopped it
  } else if (std::erase_if(backlog_, [&](const auto& waiting) { return waiting.job == stop.job; }) > 0) {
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
