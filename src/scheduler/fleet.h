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
  std::vector<std::string> labels;
  int slots = 0;
  bool online = false;
  bool draining = false;
  std::set<JobId> jobs;  // each takes a slot until the runner reports its end
  std::optional<Time> lost_at;

  // The fleet's own.
  std::vector<Pool*> pools;
  int offered = 0;
};

// The legs that ask for one set of labels, and the runners that have them all.
struct Pool {
  struct MostFreeFirst {
    bool operator()(const Runner* a, const Runner* b) const {
      return a->offered != b->offered ? a->offered > b->offered : a->name < b->name;
    }
  };
  std::vector<std::string> labels;
  std::map<uint64_t, Leg*> queue;
  std::set<Runner*, MostFreeFirst> free;
  int slots = 0;  // of online runners, free or not
};

// Matches ready legs with free slots. The cost of a match grows with the number of label sets in use, and not with
// the length of the queue.
class Fleet {
 public:
  Runner& Named(const std::string& name);
  Runner* Find(const std::string& name);
  const std::map<std::string, Runner>& runners() const { return runners_; }

  void Connect(Runner& runner, std::vector<std::string> labels, int slots);
  void Disconnect(Runner& runner);

  // Call after a change to its jobs or to `draining`.
  void Recount(Runner& runner);

  void Enqueue(Leg& leg);
  void Dequeue(const Leg& leg);

  // Whether an online runner has all the labels of a queued leg.
  bool Serves(const Leg& leg) const;
  std::string WhyQueued(const Leg& leg) const;

  // The leg that has waited longest among those that a free slot fits, taken off the queue; and the runner with most
  // free slots among those that fit it.
  std::optional<std::pair<Leg*, Runner*>> Match();

 private:
  void Attach(Runner& runner, Pool& pool);
  void DropIdlePools();

  std::map<std::string, Runner> runners_;
  std::map<std::vector<std::string>, Pool> pools_;
  std::set<Pool*> waiting_;  // those with a queue
  uint64_t last_ticket_ = 0;
};

}  // namespace weft::scheduler
