#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/base/json.h"
#include "weft/base/limits.h"
#include "weft/expr/expression.h"
#include "weft/workflow/workflow.h"

namespace weft::matrix {

struct Concurrency {
  std::string group;
  bool cancel_in_progress = false;
  bool queue_all = false;  ///< `queue: max`: those that wait line up, where otherwise the newest replaces the last.
};
BOOST_DESCRIBE_STRUCT(Concurrency, (), (group, cancel_in_progress, queue_all))

/// Nothing if the node is absent or its group is empty.
std::optional<Concurrency> EvaluateConcurrency(const workflow::Node* node, const expr::Context& context);

/// All that has to be known of a leg before it starts.
struct Leg {
  std::string name;
  expr::Value matrix;
  std::vector<std::string> labels;  ///< Those of `runs-on`, and its group as one more.
  size_t named = 0;                 ///< As in Combination.
  int index = 0;
  int total = 1;
  bool fail_fast = true;
  int max_parallel = 0;  ///< 0: no limit.
  bool continue_on_error = false;
  Duration timeout = std::chrono::hours(6);
  std::optional<Duration> cancel_timeout;
  std::optional<Concurrency> concurrency;
  std::string environment;
  std::string fault;  ///< Why this leg cannot run; the others still can.

  /// Adds `matrix` and `strategy` to a job's context.
  void AddTo(expr::Context& context) const;
};
BOOST_DESCRIBE_STRUCT(Leg, (),
                      (name, matrix, labels, named, index, total, fail_fast, max_parallel, continue_on_error, timeout,
                       cancel_timeout, concurrency, environment, fault))

/// What a run has left to spend on legs.
struct Allowance {
  size_t legs = CurrentLimits().legs;
  size_t bytes = 2 * CurrentLimits().value_bytes;  ///< Of their names, labels and matrix values.
};

/// A job's legs, given the contexts that its `if` saw. Their bytes come off the allowance. Throws InvalidFile if its
/// strategy is not valid, or its legs are past the allowance.
std::vector<Leg> Expand(const workflow::Job& job, const expr::Context& context, Allowance& allowance);

/// Works out again what the leg takes from the contexts, which now know more. Its matrix stays.
Leg Replan(const workflow::Job& job, Leg leg, expr::Context context);

}  // namespace weft::matrix
