#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include <boost/container/flat_map.hpp>
#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>

#include "weft/scheduler/effects.h"

// A run is a tree. A scope is one workflow, with a node for each of its jobs; a node has legs; and a leg that calls
// a workflow has a scope of its own. The run owns them all until it ends, those that a rerun replaced too, so
// pointers between them never dangle.
namespace weft::scheduler {

using model::Conclusion;
using model::JobId;

struct Leg;
struct Node;
struct Queue;
struct RunState;
struct Scope;

// Its owner leaves any list when it is destroyed.
using ListHook = boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
template <typename T, ListHook T::*kHook>
using List = boost::intrusive::list<T, boost::intrusive::member_hook<T, ListHook, kHook>,
                                    boost::intrusive::constant_time_size<false>>;

// A set that costs no allocation, and no search to leave.
using SetHook = boost::intrusive::set_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
template <typename T, SetHook T::*kHook, typename Less>
using Set = boost::intrusive::set<T, boost::intrusive::member_hook<T, SetHook, kHook>, boost::intrusive::compare<Less>,
                                  boost::intrusive::constant_time_size<false>>;

// A leg goes through these in order, and may jump to the last from any.
enum class Stage {
  kUnexpanded,  // stands for a node that has no legs yet
  kAwaiting,    // its partners under needs-leg
  kHeld,        // by max-parallel, or because its scope is closed
  kGrouped,     // waits for its concurrency group
  kReady,       // waits for a slot
  kRunning,     // on a runner, or as the workflow that it calls
  kDone,
};
constexpr std::array<std::string_view, 7> NamesOf(Stage /*tag*/) {
  return {"unexpanded", "awaiting", "held", "grouped", "ready", "running", "done"};
}

// A cancel or time-out that the runner has been told of.
struct Stopping {
  Conclusion conclusion = Conclusion::kCancelled;
  std::string reason;
  Time since;
};
BOOST_DESCRIBE_STRUCT(Stopping, (), (conclusion, reason, since))

// What is stored of a scope.
struct ScopeState {
  bool open = false;  // it has its concurrency group, so its jobs may start
  bool cancelled = false;
  bool forced = false;  // cancelled, and not even always() runs
  bool debug = false;   // of a run's own: its last rerun asked for step debugging
};
BOOST_DESCRIBE_STRUCT(ScopeState, (), (open, cancelled, forced, debug))

// What is stored of a leg when it is planned...
struct LegPlan {
  std::shared_ptr<const matrix::Leg> plan;  // null if its node was never expanded
  std::shared_ptr<const Instance> callee;
  bool paired = false;       // it is decided by itself, under needs-leg
  bool upstream_ok = false;  // all that it needs succeeded, and all before that
  bool upstream_failed = false;
  std::string failed_on;  // the runner of the attempt before
};
BOOST_DESCRIBE_STRUCT(LegPlan, (), (plan, callee, paired, upstream_ok, upstream_failed, failed_on))

// ...and each time that it moves.
struct LegState {
  Stage stage = Stage::kUnexpanded;
  int retries_used = 0;
  expr::Value outputs;
  std::string session;  // these two are of the runner that has it
  std::string token;
  std::optional<Stopping> stopping;
  std::optional<ScopeState> callee_state;
  bool preemptible = false;  // its runner is
  int preemptions = 0;       // of its earlier attempts
};
BOOST_DESCRIBE_STRUCT(LegState, (),
                      (stage, retries_used, outputs, session, token, stopping, callee_state, preemptible, preemptions))

// A ready leg's place among those of its run.
struct Turn {
  int priority = 0;
  bool opens = false;
  Duration chain{};  // its own time, and the longest that has to follow it
  uint64_t ticket = 0;

  bool operator<(const Turn& other) const {
    return std::tie(other.priority, other.opens, other.chain, ticket) < std::tie(priority, opens, chain, other.ticket);
  }
};

// Of slots. Whoever holds fewer comes first, and then whoever was served longer ago.
struct Share {
  int running = 0;
  uint64_t served = 0;

  bool operator==(const Share& other) const = default;
  bool operator<(const Share& other) const { return std::tie(running, served) < std::tie(other.running, other.served); }
};

// A repository's or run's, by the number of a kind of runner: slots in one pool count for nothing in another.
using Shares = boost::container::flat_map<size_t, Share>;

// One run's legs in one queue.
struct Lane {
  Queue* queue = nullptr;
  RunState* run = nullptr;
  model::RunId run_id = 0;
  SetHook in_queue;  // while it has legs
  std::map<Turn, Leg*> legs;
  Share share;
  int boost = 0;     // from ageing
  int priority = 0;  // its first leg's, with that
  Time starving_since;
  Time aged_at;
  ListHook starving;      // while it has legs and no slot
  bool numbered = false;  // its legs' `ahead` are right
};

struct Leg : LegState, LegPlan {
  Node* node = nullptr;
  Scope* inner = nullptr;
  bool latest = true;
  bool dirty = false;
  bool replanned = true;      // since its record was last emitted
  int* counted_in = nullptr;  // the member of the run's counts that it adds to
  std::optional<Time> deadline;
  Duration estimate{};

  // While it is ready or running.
  Lane* lane = nullptr;
  std::map<Turn, Leg*>::iterator turn;
  ListHook queued;
  Time queued_at;
  bool fallen_back = false;
  bool preempted = false;
  bool opens = false;  // it is among the first to go, so that a busier pool after it gets work soon
  size_t ahead = 0;
  size_t kind = 0;  // the number of its runner's; 0 after a restart

  model::Job job;
  std::string place;
  size_t position = 0;  // among its node's legs
  std::optional<Time> expected_end;
};

// What some ended legs mean to those that need them.
struct Outcome {
  Conclusion result = Conclusion::kSkipped;
  expr::Value outputs;
  bool all_succeeded = false;  // they, and every job before them
  bool any_failed = false;
  const Leg* last = nullptr;  // the leg that ended last, here or else before here
};

// One for each of a node's needs, or null where that has not ended.
using Outcomes = std::vector<const Outcome*>;

// The legs of two nodes that agree on a pairing's axes, by position.
struct Cohort {
  std::vector<size_t> leaders;
  std::vector<size_t> followers;
  size_t ended = 0;  // at least this many of the first leaders have
  std::optional<Outcome> outcome;
  std::optional<Duration> chain;  // the followers' longest
};

// One entry of a node's needs-leg. All but the first two are filled in once the node has legs.
struct Pairing {
  Node* need = nullptr;
  std::vector<std::string> axes;
  std::deque<Cohort> cohorts;
  std::vector<Cohort*> of_leader;
  std::vector<Cohort*> of_follower;  // null for a leg that has no partner
  Cohort unpartnered;                // just its followers
};

struct Node : Outcome {  // that once it is done
  enum Phase { kWaiting, kFetching, kActive, kDone };

  Scope* scope = nullptr;
  const workflow::Job* job = nullptr;
  std::string place;
  workflow::JobPolicy policy;
  std::vector<Node*> needs;
  std::vector<Node*> dependants;
  std::vector<Pairing> pairings;

  Phase phase = kWaiting;
  size_t unmet = 0;  // needs that are not done
  std::vector<Leg*> legs;
  bool paired = false;              // its legs are decided one by one
  std::vector<size_t> to_consider;  // positions of those whose partners may have ended
  std::deque<Leg*> held;
  size_t unfinished = 0;
  size_t bytes = 0;     // that its legs took of the run's allowance
  size_t admitted = 0;  // unfinished legs that are past max-parallel
  std::shared_ptr<const Frame> frame;
  std::optional<Duration> chain;

  bool expanded() const { return !legs.empty() && legs.front()->plan; }
  Pairing* PairingWith(const Node& need);
};

struct Scope : ScopeState {
  RunState* run = nullptr;
  Leg* caller = nullptr;
  Instance instance;
  std::vector<Node*> nodes;
  size_t unfinished = 0;
  bool entered = false;  // it holds or waits for its concurrency group
};

struct RunState {
  model::Run record;
  RunSpec spec;
  Scope* root = nullptr;
  std::string state;  // the root's, as JSON; empty if that has changed
  size_t leg_count = 0;
  size_t bytes_left = matrix::Allowance().bytes;
  bool dirty = false;
  bool to_rank = false;  // it has learnt more of its chains since legs were queued

  Shares shares;
  std::map<uint64_t, Lane> lanes;  // by their queues' numbers

  std::optional<Time> forecast_at;
  bool changed_since_forecast = false;
  std::optional<Time> expected_end;

  // Attempts that a rerun has ended and that their runners are still stopping; and the members of concurrency groups
  // that keep their hold until the last of those has stopped.
  std::set<Leg*> stopping;
  std::vector<std::variant<Leg*, Scope*>> lingering;

  std::deque<Scope> scopes;
  std::deque<Node> nodes;
  std::deque<Leg> legs;
};

}  // namespace weft::scheduler
