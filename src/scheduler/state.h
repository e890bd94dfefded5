#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "weft/scheduler/events.h"

// A run is a tree. A scope is one workflow, with a node for each of its jobs; a node has legs; and a leg that calls
// a workflow has a scope of its own. The run owns them all until it ends, those that a rerun replaced too, so
// pointers between them never dangle.
namespace weft::scheduler {

using model::Conclusion;
using model::JobId;

struct Node;
struct Scope;
struct RunState;

// A leg goes through these in order, and may jump to the last from any.
enum class Stage {
  kUnexpanded,  // stands for a node that has no legs yet
  kHeld,        // by max-parallel, or because its scope is closed
  kGrouped,     // waits for its concurrency group
  kReady,       // waits for a slot
  kRunning,     // on a runner, or as the workflow that it calls
  kDone,
};
constexpr std::array<std::string_view, 6> NamesOf(Stage /*tag*/) {
  return {"unexpanded", "held", "grouped", "ready", "running", "done"};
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
};
BOOST_DESCRIBE_STRUCT(ScopeState, (), (open, cancelled, forced))

// What is stored of a leg, beside its job.
struct LegState {
  Stage stage = Stage::kUnexpanded;
  std::optional<matrix::Leg> plan;  // absent if its node was never expanded
  expr::Value outputs;
  std::string session;  // these two are of the runner that has it
  std::string token;
  std::optional<Stopping> stopping;
  std::optional<Instance> callee;
  std::optional<ScopeState> callee_state;
};
BOOST_DESCRIBE_STRUCT(LegState, (), (stage, plan, outputs, session, token, stopping, callee, callee_state))

struct Leg : LegState {
  Node* node = nullptr;
  model::Job job;
  std::string place;
  Scope* inner = nullptr;
  bool latest = true;
  bool dirty = false;
  int* counted_in = nullptr;  // the member of the run's counts that it adds to
  uint64_t ticket = 0;        // its turn in the queue
  std::optional<Time> deadline;
};

struct Node {
  enum Phase { kWaiting, kExpanding, kActive, kDone };

  Scope* scope = nullptr;
  const workflow::Job* job = nullptr;
  std::string place;
  std::vector<Node*> needs;
  std::vector<Node*> dependants;

  Phase phase = kWaiting;
  size_t unmet = 0;  // needs that are not done
  std::vector<Leg*> legs;
  std::deque<Leg*> held;
  size_t unfinished = 0;
  size_t admitted = 0;  // unfinished legs that are past max-parallel
  std::optional<expr::Context> context;

  // Once it is done.
  Conclusion result = Conclusion::kSkipped;
  expr::Value outputs;
  bool all_succeeded = false;  // it, and every job before it
  bool any_failed = false;
  const Leg* last = nullptr;  // the leg that ended last, here or else before here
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
  size_t leg_count = 0;
  bool dirty = false;

  std::deque<Scope> scopes;
  std::deque<Node> nodes;
  std::deque<Leg> legs;
};

}  // namespace weft::scheduler
