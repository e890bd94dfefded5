// Why a job has not started, in words.
#include <algorithm>

#include "scheduler/machine.h"
#include "weft/base/text.h"

namespace weft::scheduler {
namespace {

std::string NameLabels(const std::vector<std::string>& labels) {
  std::vector<std::string> quoted;
  quoted.reserve(labels.size());
  for (const std::string& label : labels) quoted.push_back(fmt::format("'{}'", label));
  return fmt::format("the label{} {}", labels.size() == 1 ? "" : "s", ListInWords(quoted));
}

// Runs take turns, so of another run's legs about as many go first as of its own.
size_t PlaceInLine(const Leg& leg) {
  Lane& own = *leg.lane;
  if (size_t ahead = 0; !std::exchange(own.numbered, true)) {
    for (const auto& [turn, queued] : own.legs) queued->ahead = ahead++;
  }
  const int priority = leg.turn->first.priority + own.boost;
  size_t place = leg.ahead + 1;
  for (const Queue* queue : own.queue->kinds.front()->waiting) {
    for (const Lane& other : queue->lanes) {
      if (&other == &own || other.priority < priority) continue;
      const bool goes_first = other.run == own.run ? other.legs.begin()->first < own.legs.begin()->first
                                                   : Queue::FairestFirst()(other, own);
      place +=
          other.priority > priority ? other.legs.size() : std::min(other.legs.size(), leg.ahead + (goes_first ? 1 : 0));
    }
  }
  return place;
}

std::string WhatIsTaken(const Leg& leg, Time now) {
  const Queue& queue = *leg.lane->queue;
  int slots = 0;
  bool any_free = false;
  for (const Kind* kind : queue.kinds) {
    slots += kind->slots;
    any_free = any_free || !kind->free.empty();
    for (const Runner& runner : kind->free) {
      if (queue.Shuns(runner))
        return fmt::format("Waiting for another runner than '{}', where its last attempt and the last {} jobs failed.",
                           runner.name, runner.failures_in_a_row);
      if (!Outlasts(runner, queue.first(), now))
        return fmt::format("Waiting for another runner than '{}', whose time is up too soon for the next job.",
                           runner.name);
      if (TryHold(runner, runner.jobs, *queue.demand))
        return fmt::format("Waiting behind a larger job, for which '{}' is being kept free.", runner.name);
    }
  }
  if (!any_free) {
    return fmt::format("Waiting for a slot: {} with {} {} taken.",
                       slots == 1 ? "the one" : fmt::format("all {}", slots), NameLabels(leg.job.labels),
                       slots == 1 ? "is" : "are");
  }
  const std::string resources = DescribeResources(*queue.demand);
  return fmt::format("Waiting for {}: no runner with {} has that much free.{}", resources.empty() ? "a GPU" : resources,
                     NameLabels(leg.job.labels),
                     resources.empty() ? " If it needs none, give it 'gpus: 0' in the policy." : "");
}

std::vector<std::string> UnmetNeeds(Leg& leg) {
  std::vector<std::string> names;
  const Outcomes outcomes = leg.stage == Stage::kAwaiting ? OutcomesFor(leg) : OutcomesFor(*leg.node);
  for (size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i] != nullptr) continue;
    const Node& need = *leg.node->needs[i];
    const Pairing* pairing = leg.stage == Stage::kAwaiting ? leg.node->PairingWith(need) : nullptr;
    const Cohort* cohort = pairing != nullptr ? pairing->of_follower[leg.position] : nullptr;
    names.push_back(cohort != nullptr    ? fmt::format("'{}'", need.legs[cohort->leaders[cohort->ended]]->job.name)
                    : pairing != nullptr ? fmt::format("all of '{}', where it has no partner", need.job->id)
                                         : fmt::format("'{}'", need.job->id));
  }
  return names;
}

}  // namespace

std::string Fleet::WhatItLacks(const Leg& leg) const {
  const std::string news = NewsFor(leg);
  if (Serves(leg)) return WhatIsTaken(leg, now_) + (news.empty() ? "" : " " + news);
  return news.empty() ? WhatRunnersLack(leg) : news;
}

std::string Fleet::WhatRunnersLack(const Leg& leg) const {
  const Demand& demand = *leg.lane->queue->demand;
  const std::vector<std::string>& labels = leg.job.labels;
  std::vector<std::string> missing = labels;
  const Runner* absent = nullptr;
  bool too_small = false;
  for (const auto& [name, runner] : runners_) {
    const Offer& offer = runner.offer;
    if (Fits(offer, demand) && (absent == nullptr || runner.online)) absent = &runner;
    if (!runner.online || !HasLabels(offer, {demand.repo})) continue;
    too_small = too_small || HasLabels(offer, demand);
    std::erase_if(missing, [&](const std::string& label) {
      return HasLabels(offer, {.repo = demand.repo, .labels = {label}, .fallen_back = demand.fallen_back});
    });
  }
  if (absent != nullptr) {
    return fmt::format("The runner '{}' has {}, but {}.", absent->name, NameLabels(labels),
                       absent->online ? absent->WhyPaused() : "is offline");
  }
  if (too_small) return fmt::format("No runner with {} has {}.", NameLabels(labels), DescribeResources(demand));
  return missing.empty() ? fmt::format("No runner has {} together.", NameLabels(labels))
                         : fmt::format("No runner has {}.", NameLabels(missing));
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
  if (leg.stage == Stage::kReady) {
    const auto delay = leg.deadline ? FallbackDelay(leg.job.labels, options_.pools) : std::nullopt;
    return fleet_.WhatItLacks(leg) +
           (Fleet::Serves(leg) ? fmt::format(" It is number {} in line.", PlaceInLine(leg)) : "") +
           (delay ? fmt::format(" After {} it may use the fallback pool.", FormatDuration(*delay)) : "");
  }
  // What keeps a workflow from starting keeps every job in it, and in the workflows that it calls.
  Leg* waiting = &leg;
  while (!waiting->node->scope->entered && waiting->node->scope->caller != nullptr)
    waiting = waiting->node->scope->caller;
  const Node& node = *waiting->node;
  if (!node.scope->open && Groups::RuleOf(node.scope) != nullptr) return behind_holder(node.scope);
  if (waiting->stage == Stage::kGrouped) return behind_holder(waiting);
  if (waiting->stage == Stage::kHeld)
    return fmt::format("Waiting for its turn: 'max-parallel' is {}.", waiting->plan->max_parallel);
  if (node.phase == Node::kFetching) return "Fetching the workflow that it calls.";
  return fmt::format("Waiting for {}.", ListInWords(UnmetNeeds(*waiting)));
}

}  // namespace weft::scheduler
