#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scheduler/offers.h"

namespace weft::scheduler {

struct Kind;

struct Runner : RunnerJoined {
  bool online = false;
  bool drained = false;
  Holds jobs;  // each takes a slot until the runner reports its end
  std::optional<Time> lost_at;
  int failures_in_a_row = 0;

  // The fleet's own.
  Offer offer;
  Kind* kind = nullptr;  // while it takes jobs
  int free_slots = 0;
  SetHook among_free;

  std::string WhyPaused() const { return drained ? "an admin has drained it" : pause; }
};

// Whether the leg is expected to end, with a tenth to spare, within that time. Nothing is known without a history.
inline bool EndsWithin(const Leg& leg, Duration time) {
  return time > Duration(0) &&
         (leg.node->scope->run->spec.history->empty() || leg.estimate + leg.estimate / 10 <= time);
}

inline bool Outlasts(const Runner& runner, const Leg& leg, Time now) {
  return !runner.ends_at || EndsWithin(leg, *runner.ends_at - now);
}

// One repository's standing.
struct Account {
  Shares shares;
  std::deque<Runner*> warm;  // one for each slot in which a job of its has ended, the latest first
};

// The ready legs with one demand.
struct Queue {
  struct FairestFirst {
    bool operator()(const Lane& a, const Lane& b) const {
      return std::tie(b.priority, a.share, a.run_id) < std::tie(a.priority, b.share, b.run_id);
    }
  };

  uint64_t number = 0;
  const Demand* demand = nullptr;
  Account* account = nullptr;
  Set<Lane, &Lane::in_queue, FairestFirst> lanes;  // those with legs
  size_t lane_count = 0;                           // with or without
  std::vector<Kind*> kinds;                        // that fit it

  // Of its first lane, so that comparing queues reads little memory.
  int priority = 0;
  const RunState* run = nullptr;
  Turn turn;

  Leg& first() const { return *lanes.begin()->legs.begin()->second; }  // REQUIRES: it has legs

  // A runner that fails everything is always the free one, and would use up every retry.
  bool Shuns(const Runner& runner) const;
};

// The runners with one offer that take jobs.
struct Kind {
  struct MostFreeFirst {
    bool operator()(const Runner& a, const Runner& b) const {
      return std::tie(b.free_slots, a.name) < std::tie(a.free_slots, b.name);
    }
  };

  const Offer* offer = nullptr;
  size_t number = 0;  // the same whenever there are runners with this offer
  std::vector<Runner*> runners;
  Set<Runner, &Runner::among_free, MostFreeFirst> free;
  int slots = 0;
  std::vector<Queue*> waiting;  // the queues with legs that it fits
  bool promising = false;
};

// Matches ready legs with free slots. The cost of a match grows with the demands that one kind of runner meets, and
// not with the number of legs or runners.
class Fleet {
 public:
  struct Match {
    Leg* leg = nullptr;
    Runner* runner = nullptr;
    Hold hold;
  };

  explicit Fleet(const Options& options);

  // fleet.cc
  Runner& Named(const std::string& name);
  Runner* Find(const std::string& name);
  const std::map<std::string, Runner>& runners() const { return runners_; }

  void Forget(Runner& runner);  // REQUIRES: it is detached, and has no jobs

  // Change anything of a runner but its jobs between these two.
  void Detach(Runner& runner);
  void Attach(Runner& runner);

  void Occupy(Runner& runner, JobId job, Hold hold);
  bool Vacate(Runner& runner, JobId job);  // false if it did not have that job

  // The kinds of runner that meet a demand.
  std::vector<const Kind*> KindsFor(const Demand& demand) const;

  // queues.cc
  void Enqueue(Leg& leg, Duration chain, Time now);
  void Dequeue(Leg& leg, Time now);
  void CountAsRunning(Leg& leg, Time now);
  void CountAsEnded(Leg& leg, Runner* on, Time now);
  void Forget(RunState& run);

  // matching.cc: the leg whose turn it is among those that can start, taken off its queue, and where it goes.
  std::optional<Match> NextMatch(Time now);

  // waits.cc, for a queued leg.
  static bool Serves(const Leg& leg) { return !leg.lane->queue->kinds.empty(); }
  std::string WhatItLacks(const Leg& leg) const;

  // recruits.cc: the runners that elastic pools could start.
  std::vector<Shortage> Shortages() const;
  bool MayRecruitFor(const Leg& leg) const { return !RecruitsFor(leg).empty(); }
  void SetNews(const std::string& pool, std::string news);

 private:
  struct Recruit {
    const NamedPool* pool = nullptr;
    Offer offer;
    std::string news;
    bool seen = false;  // one of its runners has joined

    bool Outlasts(const Leg& leg) const { return EndsWithin(leg, pool->recruit_lasts.value_or(Duration::max())); }
  };

  void LearnOfRecruits(const Runner& runner);
  std::vector<const Recruit*> RecruitsFor(const Leg& leg) const;
  std::string NewsFor(const Leg& leg) const;  // empty if no such pool has its labels
  std::string WhatRunnersLack(const Leg& leg) const;

  void Recount(Runner& runner);
  void MarkPromising(Kind& kind);
  Lane& LaneOf(Leg& leg);

  // Change a lane's legs, share or boost between these two.
  static bool Lift(Lane& lane);
  void Settle(Lane& lane, bool queue_had_legs, Time now);
  void Age(Time now);

  std::optional<Match> Place(Queue& queue, const std::vector<const Runner*>& reserved) const;

  const Options& options_;
  std::vector<Recruit> recruits_;
  std::map<std::string, Runner> runners_;
  std::map<Offer, Kind> kinds_;
  std::map<Offer, size_t> kind_numbers_;
  std::map<Demand, Queue> queues_;
  std::map<std::string, Account> accounts_;
  std::vector<Kind*> promising_;  // something has changed for these since they last had no match
  List<Lane, &Lane::starving> starving_;
  std::vector<std::pair<Queue*, size_t>> candidates_;  // each with a kind's number; kept to save allocations
  Time now_;                                           // at the last match
  uint64_t last_number_ = 0;                           // for queues, tickets and servings
};

}  // namespace weft::scheduler
