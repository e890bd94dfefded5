#include "scheduler/machine.h"

#include "weft/base/text.h"

namespace weft::scheduler {

Effects Machine::Handle(Event event, Time now) {
  // A clock that is set back must not put a job's end before its start.
  now_ = std::max(now_, now);
  std::visit([this](auto& specific) { On(specific); }, event);
  Drain();
  Dispatch();
  EmitRecords();
  return std::exchange(effects_, {});
}

void Machine::Drain() {
  for (; !agenda_.empty(); agenda_.pop_front()) agenda_.front()();
}

std::optional<Time> Machine::NextDeadline() const {
  std::optional<Time> next;
  if (!job_deadlines_.empty()) next = job_deadlines_.begin()->first;
  if (!runner_deadlines_.empty()) next = std::min(next.value_or(Time::max()), runner_deadlines_.begin()->first);
  return next;
}

void Machine::Touch(Leg& leg) {
  if (!std::exchange(leg.dirty, true)) dirty_legs_.push_back(&leg);
  Touch(*leg.node->scope->run);
}

void Machine::Touch(Scope& scope) { scope.caller != nullptr ? Touch(*scope.caller) : Touch(*scope.run); }

void Machine::Touch(RunState& run) {
  if (!std::exchange(run.dirty, true)) dirty_runs_.push_back(&run);
}

void Machine::EmitRecords() {
  effects_.jobs.reserve(dirty_legs_.size());
  for (Leg* leg : std::exchange(dirty_legs_, {})) {
    leg->dirty = false;
    if (leg->counted_in != nullptr) --*leg->counted_in;
    const bool shown = leg->latest && leg->inner == nullptr;
    leg->counted_in = shown ? &leg->node->scope->run->record.counts.For(leg->job) : nullptr;
    if (shown) ++*leg->counted_in;
    if (leg->inner != nullptr) leg->callee_state = *leg->inner;
    effects_.jobs.push_back({leg->job, leg->place, leg->latest, leg->inner != nullptr,
                             DumpJson(static_cast<const LegState&>(*leg)), leg->token});
  }
  for (RunState* run : std::exchange(dirty_runs_, {})) {
    run->dirty = false;
    effects_.runs.push_back({run->record, DumpJson(static_cast<const ScopeState&>(*run->root))});
    if (run->record.status != model::Status::kCompleted) continue;
    for (const Leg& leg : run->legs) legs_.erase(leg.job.id);
    runs_.erase(effects_.runs.back().run.id);
  }
}

std::string Machine::WhyWaiting(JobId job) const {
  const auto found = legs_.find(job);
  if (found == legs_.end() || found->second->stage >= Stage::kRunning) return "";
  Leg& leg = *found->second;
  const auto behind_holder = [&](Groups::Member member) {
    const auto holder = groups_.Holder(member).value_or(member);
    const std::string run = fmt::format("run {}", Groups::RunOf(holder).record.id);
    return fmt::format("Waiting for the concurrency group '{}', which {} holds.", Groups::RuleOf(member)->group,
                       holder.index() == 0 ? fmt::format("'{}' of {}", std::get<Leg*>(holder)->job.name, run) : run);
  };
  if (leg.stage == Stage::kReady) return fleet_.WhyQueued(leg);
  // What keeps a workflow from starting keeps every job in it, and in the workflows that it calls.
  Leg* waiting = &leg;
  while (!waiting->node->scope->entered && waiting->node->scope->caller != nullptr)
    waiting = waiting->node->scope->caller;
  const Node& node = *waiting->node;
  if (!node.scope->open && Groups::RuleOf(node.scope) != nullptr) return behind_holder(node.scope);
  if (waiting->stage == Stage::kGrouped) return behind_holder(waiting);
  if (waiting->stage == Stage::kHeld) {
    return fmt::format("Waiting for its turn: 'max-parallel' is {}.", waiting->plan->max_parallel);
  }
  std::vector<std::string> needs;
  for (const Node* need : node.needs) {
    if (need->phase != Node::kDone) needs.push_back(fmt::format("'{}'", need->job->id));
  }
  return needs.empty() ? "Fetching the workflow that it calls." : fmt::format("Waiting for {}.", ListInWords(needs));
}

}  // namespace weft::scheduler
