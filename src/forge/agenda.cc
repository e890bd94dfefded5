#include "forge/agenda.h"

#include <spdlog/spdlog.h>

#include "weft/base/error.h"

namespace weft::forge {
namespace {

constexpr Duration kFirstPause{500};
constexpr Duration kLongestPause = std::chrono::minutes(5), kLongestPauseInOutage = std::chrono::seconds(15);

}  // namespace

bool Agenda::Try(const std::string& task, const std::function<void()>& work) { return Attempt(task, work, false); }
bool Agenda::TryItem(const std::string& item, const std::function<void()>& work) { return Attempt(item, work, true); }

bool Agenda::Attempt(const std::string& task, const std::function<void()>& work, bool passes_outages) {
  if (!IsDue(task)) return false;
  try {
    work();
    if (IsDue(task)) entries_.erase(task);
    const std::lock_guard lock(mutex_);
    if (faults_.erase(task) > 0 && entries_.contains(task)) entries_[task].setbacks = 0;
    return true;
  } catch (const std::exception& error) {
    const auto* known = dynamic_cast<const Error*>(&error);
    const bool outage = known != nullptr && known->kind() == Error::kUnavailable;
    BackOff(task);
    if (outage && passes_outages) {
      // For longer than its task, so that the other items get their turn if the fault is this one's alone.
      PutOff(task, std::min<Duration>(3 * (entries_[task].due - Now()), 3 * kLongestPauseInOutage));
      throw;
    }
    if (outage) entries_[task].due = std::min(entries_[task].due, Now() + kLongestPauseInOutage);
    const std::string fault = fmt::format("{}: {}", task, error.what());
    const std::lock_guard lock(mutex_);
    if (std::exchange(faults_[task], fault) != fault) spdlog::warn("{}, {}; it will keep trying", repo_, fault);
    return false;
  }
}

void Agenda::PutOff(const std::string& task, Duration time) { entries_[task].due = Now() + time; }

void Agenda::BackOff(const std::string& task) {
  PutOff(task, std::min(kFirstPause * (1 << std::min(entries_[task].setbacks++, 16)), kLongestPause));
}

void Agenda::Hasten(const std::string& task) { entries_.erase(task); }

bool Agenda::IsDue(const std::string& task) const {
  const auto found = entries_.find(task);
  return found == entries_.end() || found->second.due <= Now();
}

void Agenda::BeginRound() {
  // What has long been due and was not tried is no longer to be done.
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.due < round_began_ - kLongestPause; });
  round_began_ = Now();
  wake_by_ = round_began_ + std::chrono::minutes(1);
  const std::lock_guard lock(mutex_);
  std::erase_if(faults_, [&](const auto& fault) { return !entries_.contains(fault.first); });
}

void Agenda::WakeBy(Time time) { wake_by_ = std::min(wake_by_, time); }

Time Agenda::NextRound() const {
  Time next = wake_by_;
  for (const auto& [task, entry] : entries_) {
    if (entry.due >= round_began_) next = std::min(next, entry.due);
  }
  return next;
}

std::string Agenda::Problem() const {
  const std::lock_guard lock(mutex_);
  return faults_.empty() ? "" : faults_.begin()->second;
}

}  // namespace weft::forge
