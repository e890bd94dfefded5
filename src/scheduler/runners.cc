#include <algorithm>

#include "scheduler/machine.h"
#include "weft/base/text.h"

namespace weft::scheduler {

void Machine::Enqueue(Leg& leg) {
  fleet_.Enqueue(leg);
  SetDeadline(leg, now_ + options_.queue_timeout);
}

void Machine::Dispatch() {
  while (const auto match = fleet_.Match()) {
    Leg& leg = *match->first;
    Runner& runner = *match->second;
    runner.jobs.insert(leg.job.id);
    fleet_.Recount(runner);
    leg.stage = Stage::kRunning;
    leg.session = runner.session;
    leg.token = runner.token;
    leg.job.status = leg.node->scope->run->record.status = model::Status::kInProgress;
    leg.job.runner_name = runner.name;
    leg.job.started_at = now_;
    ArmDeadline(leg);
    Touch(leg);
    EmitAssign(leg);
  }
}

void Machine::EmitAssign(Leg& leg) {
  Assign assign{*leg.job.runner_name,
                leg.job.run_id,
                leg.job.id,
                leg.job.run_attempt,
                leg.plan->environment,
                leg.job.labels,
                leg.node->scope->run->record.ad_hoc,
                leg.node->scope->run->spec.clearance};
  for (Leg* level = &leg; level != nullptr; level = level->node->scope->caller) {
    Frame& frame = *assign.frames.insert(assign.frames.begin(), FrameOf(*level->node));
    level->plan->AddTo(frame.context);
  }
  effects_.assignments.push_back(std::move(assign));
}

void Machine::SetDeadline(Leg& leg, std::optional<Time> deadline) {
  if (leg.deadline) job_deadlines_.erase({*leg.deadline, leg.job.id});
  leg.deadline = deadline;
  if (deadline) job_deadlines_.emplace(*deadline, leg.job.id);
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

void Machine::Lose(Runner& runner, const std::set<JobId>& jobs, const std::string& reason) {
  // Marked first: otherwise one would cancel the rest by 'fail-fast', and hide what became of them.
  for (const JobId job : jobs) {
    Leg* leg = RunningOn(runner, job);
    if (leg != nullptr && !leg->stopping) leg->stopping = Stopping{Conclusion::kFailure, reason, now_};
  }
  for (const JobId job : jobs) {
    JobFinished lost{.runner = runner.name, .job = job, .conclusion = Conclusion::kCancelled, .at = now_};
    On(lost);
  }
}

Leg* Machine::RunningOn(const Runner& runner, JobId job) {
  const auto found = legs_.find(job);
  Leg* leg = found != legs_.end() ? found->second : nullptr;
  return leg != nullptr && leg->stage == Stage::kRunning && leg->job.runner_name == runner.name ? leg : nullptr;
}

void Machine::On(RunnerJoined& event) {
  Runner& runner = fleet_.Named(event.name);
  ExpectBack(runner, std::nullopt);
  runner.session = event.session;
  runner.token = event.token;
  runner.repo = ToLower(event.repo);
  runner.pause = event.pause;
  const std::set<JobId> holding(event.holding.begin(), event.holding.end());
  std::set<JobId> lost;
  for (const JobId job : runner.jobs) {
    if (holding.contains(job)) continue;
    // The same process keeps a job until its end is acknowledged, so this one never reached it.
    if (Leg* leg = RunningOn(runner, job); leg != nullptr && leg->session == event.session && !leg->stopping) {
      EmitAssign(*leg);
    } else {
      lost.insert(job);
    }
  }
  for (const JobId job : holding) {
    const Leg* leg = RunningOn(runner, job);
    if (leg == nullptr || leg->stopping) effects_.stops.push_back({runner.name, job, leg == nullptr});
    runner.jobs.insert(job);
  }
  Lose(runner, lost, fmt::format("The runner '{}' was restarted while it ran this job.", runner.name));
  fleet_.Connect(runner, std::move(event.labels), event.slots);
}

void Machine::On(RunnerPaused& event) {
  Runner& runner = fleet_.Named(event.name);
  runner.pause = event.why;
  if (runner.online) fleet_.Connect(runner, runner.labels, runner.slots);
}

void Machine::On(RunnerLeft& event) {
  Runner& runner = fleet_.Named(event.name);
  fleet_.Disconnect(runner);
  if (event.expelled) {
    Lose(runner, std::set(runner.jobs), fmt::format("The token of the runner '{}' was revoked.", runner.name));
  }
  if (!runner.jobs.empty()) ExpectBack(runner, event.last_heard);
}

void Machine::On(JobFinished& event) {
  Runner* runner = fleet_.Find(event.runner);
  if (runner == nullptr || runner->jobs.erase(event.job) == 0) return;
  fleet_.Recount(*runner);
  Leg* leg = RunningOn(*runner, event.job);
  if (leg == nullptr) return;
  leg->outputs = std::move(event.outputs);
  const Time at = std::clamp(event.at, *leg->job.started_at, now_);
  // A job that ended by itself before the stop reached it keeps its own result.
  if (leg->stopping && event.conclusion == Conclusion::kCancelled) {
    return Finish(*leg, leg->stopping->conclusion, leg->stopping->reason, at);
  }
  Finish(*leg, event.conclusion, std::move(event.reason), at);
}

void Machine::On(ClockLeapt& event) {
  for (const auto& [due, job] : std::set(job_deadlines_)) SetDeadline(*legs_.at(job), due + event.by);
  for (const auto& [due, name] : std::set(runner_deadlines_)) {
    ExpectBack(fleet_.Named(name), due - options_.runner_timeout + event.by);
  }
}

void Machine::On(Tick& /*event*/) {
  while (!runner_deadlines_.empty() && runner_deadlines_.begin()->first <= now_) {
    Runner& runner = fleet_.Named(runner_deadlines_.begin()->second);
    ExpectBack(runner, std::nullopt);
    Lose(runner, std::set(runner.jobs),
         fmt::format("The runner '{}' was lost: nothing was heard from it for {}.", runner.name,
                     FormatDuration(options_.runner_timeout)));
  }
  while (!job_deadlines_.empty() && job_deadlines_.begin()->first <= now_) {
    Leg& leg = *legs_.at(job_deadlines_.begin()->second);
    if (leg.stage == Stage::kReady) {
      Finish(leg, Conclusion::kFailure,
             fmt::format("No runner took it within {}. {}", FormatDuration(options_.queue_timeout),
                         fleet_.WhyQueued(leg)));
    } else if (leg.stopping) {
      Kill(leg);
    } else {
      AskToStop(leg, Conclusion::kTimedOut,
                fmt::format("It ran past its 'timeout-minutes' of {}.", FormatDuration(leg.plan->timeout)));
    }
  }
}

}  // namespace weft::scheduler
