#pragma once

#include <string>
#include <vector>

#include "weft/expr/expression.h"
#include "weft/workflow/workflow.h"

namespace weft::matrix {

/// One way to fill a matrix in.
struct Combination {
  expr::Value values;  ///< The `matrix` context. Null for a job without a matrix.
  size_t named = 0;    ///< How many of the leading values show in the job's name.
};

/// A job's combinations in GitHub's order; never none. Throws InvalidFile if its matrix is not valid, is too
/// large, or has more than `most` before exclusions.
std::vector<Combination> Combine(const workflow::Job& job, const expr::Context& context, size_t most = SIZE_MAX);

/// Whether the job's matrix reads a context, so that only a run can tell its legs.
bool IsDynamic(const workflow::Job& job);

/// A matrix value as names show it: its scalars, depth first, between commas.
std::string Flatten(const expr::Value& value);

/// A leg's flattened value at "AXIS" or "AXIS.KEY"; nothing if it has none there.
std::optional<std::string> AxisValue(const expr::Value& values, std::string_view path);

/// The name of a job that has not been expanded.
std::string BareName(const workflow::Job& job, const expr::Context& context);

/// These two REQUIRE a context that holds the leg's `matrix` and `strategy`.
std::string LegName(const workflow::Job& job, const Combination& combination, const expr::Context& context);

struct RunsOn {
  std::vector<std::string> labels;
  std::string group;
};
RunsOn EvaluateRunsOn(const workflow::Job& job, const expr::Context& context);

/// The `strategy` context.
expr::Value StrategyContext(size_t index, size_t total, bool fail_fast, int max_parallel);

}  // namespace weft::matrix
