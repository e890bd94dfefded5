#include <algorithm>

#include "scheduler/machine.h"

namespace weft::scheduler {

std::optional<Time> Machine::NextDeadline() const {
  Time next = Time::max();
  if (!job_deadlines_.empty()) next = job_deadlines_.begin()->first;
  if (!runner_deadlines_.empty()) next = std::min(next, runner_deadlines_.begin()->first);
  if (!queued_.empty()) next = std::min(next, queued_.front().queued_at + options_.queue_timeout);
  return next == Time::max() ? std::nullopt : std::optional(next);
}

void Machine::SetDeadline(Leg& leg, std::optional<Time> deadline) {
  if (leg.deadline) job_deadlines_.erase({*leg.deadline, leg.job.id});
  leg.deadline = deadline;
  if (deadline) job_deadlines_.emplace_hint(job_deadlines_.end(), *deadline, leg.job.id);
}

void Machine::ArmDeadline(Leg& leg) {
  const Time due = leg.stopping ? leg.stopping->since + leg.plan->cancel_timeout.value_or(options_.cancel_timeout)
                                : *leg.job.started_at + leg.plan->timeout;
  // While the daemon was down the job may have ended in time, and its runner needs a moment to say so.
  SetDeadline(leg, restoring_ ? std::max(due, now_ + std::min(options_.runner_timeout, Duration(5000))) : due);
}

void Machine::ExpectBack(Runner& runner, std::optional<Time> last_heard) {
  if (runner.lost_at) runner_deadlines_.erase({*runner.lost_at, runner.name});
  runner.lost_at = last_heard ? std::optional(*last_heard + options_.runner_timeout) : std::nullopt;
  if (runner.lost_at) runner_deadlines_.emplace(*runner.lost_at, runner.name);
}

void Machine::On(ClockLeapt& event) {
  for (const auto& [due, job] : std::set(job_deadlines_)) SetDeadline(*legs_.at(job), due + event.by);
  for (const auto& [due, name] : std::set(runner_deadlines_))
    ExpectBack(fleet_.Named(name), due - options_.runner_timeout + event.by);
  for (Leg& leg : queued_) leg.queued_at += event.by;
}

void Machine::On(Tick& /*event*/) {
  while (!runner_deadlines_.empty() && runner_deadlines_.begin()->first <= now_) {
    Runner& runner = fleet_.Named(runner_deadlines_.begin()->second);
    ExpectBack(runner, std::nullopt);
    LoseAll(runner, fmt::format("The runner '{}' was lost: nothing was heard from it for {}.", runner.name,
                                FormatDuration(options_.runner_timeout)));
    ForgetIfGone(runner);
  }
  while (!job_deadlines_.empty() && job_deadlines_.begin()->first <= now_) {
    Leg& leg = *legs_.at(job_deadlines_.begin()->second);
    if (leg.stage == Stage::kReady) {
      SetDeadline(leg, std::nullopt);
      leg.fallen_back = true;
      Requeue(leg);
    } else if (leg.stage == Stage::kDone) {
      effects_.stops.push_back({*leg.job.runner_name, leg.job.id, true});
      MarkStopped(leg);
    } else if (leg.stopping) {
      Kill(leg);
    } else {
      AskToStop(leg, Conclusion::kTimedOut,
                fmt::format("It ran past its 'timeout-minutes' of {}.", FormatDuration(leg.plan->timeout)));
    }
  }
  while (!queued_.empty() && queued_.front().queued_at + options_.queue_timeout <= now_) {
    Leg& leg = queued_.front();
    Finish(leg, Conclusion::kFailure,
           fmt::format("No runner took it within {}. {}", FormatDuration(options_.queue_timeout),
                       fleet_.WhatItLacks(leg)));
  }
}

}  // namespace weft::scheduler
