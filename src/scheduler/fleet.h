#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scheduler/state.h"

namespace weft::scheduler {

struct Pool;

struct Runner {
  std::string name;
  std::string session;
  std::string token;
  std::string repo;  // in lower case; empty for any
  std::vector<std::string> labels;
  int slots = 0;
  bool online = false;
  std::string pause;     // why it takes no jobs
  std::set<JobId> jobs;  // each takes a slot until the runner reports its end
  std::optional<Time> lost_at;

  // The fleet's own.
  std::vector<Pool*> pools;
  int offered = 0;
};

// What a leg asks of a runner. In lower case, and sorted.
struct Demand {
  std::string repo;
  std::vector<std::string> labels;

  bool operator<(const Demand& other) const { return std::tie(repo, labels) < std::tie(other.repo, other.labels); }
};

// The legs with one demand, and the runners that meet it.
struct Pool {
  struct MostFreeFirst {
    bool operator()(const Runner* a, const Runner* b) const {
      return a->offered != b->offered ? a->offered > b->offered : a->name < b->name;
    }
  };
  Demand demand;
  std::map<uint64_t, Leg*> queue;
  std::set<Runner*, MostFreeFirst> free;
  int working_slots = 0;  // free or not, of runners that are online and not paused
};

// Matches ready legs with free slots. The cost of a match grows with the number of label sets in use, and not with
// the length of the queue.
class Fleet {
 public:
  Runner& Named(const std::string& name);
  Runner* Find(const std::string& name);
  const std::map<std::string, Runner>& runners() const { return runners_; }

  // Call again after a change to `pause`.
  void Connect(Runner& runner, std::vector<std::string> labels, int slots);
  void Disconnect(Runner& runner);

  // Call after a change to its jobs.
  void Recount(Runner& runner);

  void Enqueue(Leg& leg);
  void Dequeue(const Leg& leg);

  // Whether a runner that takes jobs fits a queued leg.
  bool Serves(const Leg& leg) const;
  std::string WhyQueued(const Leg& leg) const;

  // The leg that has waited longest among those that a free slot fits, taken off the queue; and the runner with most
  // free slots among those that fit it.
  std::optional<std::pair<Leg*, Runner*>> Match();

 private:
  void Attach(Runner& runner, Pool& pool);
  void DropIdlePools();

  std::map<std::string, Runner> runners_;
  std::map<Demand, Pool> pools_;
  std::set<Pool*> waiting_;  // those with a queue
  uint64_t last_ticket_ = 0;
};

}  // namespace weft::scheduler
