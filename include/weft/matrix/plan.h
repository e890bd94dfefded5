#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/base/json.h"
#include "weft/workflow/workflow.h"

namespace weft::matrix {

/// Reads a workflow and checks its matrices. Throws InvalidFile, with every fault found, if any is an error.
workflow::WorkflowPtr LoadWorkflow(std::string name, std::string_view bytes);

/// The same, for a person: it also looks for traps, and leaves all that it finds in `diagnostics`. It throws only
/// where reading cannot go on.
workflow::WorkflowPtr CheckWorkflow(std::string name, std::string_view bytes, workflow::Diagnostics& diagnostics);

/// What only a run can tell is left out.
struct PlannedLeg {
  std::optional<std::string> name;
  expr::Value matrix;
  std::optional<std::vector<std::string>> runs_on;
};
BOOST_DESCRIBE_STRUCT(PlannedLeg, (), (name, matrix, runs_on))

struct PlannedJob {
  std::string id;
  std::vector<std::string> needs;
  bool dynamic = false;
  std::optional<std::string> uses;
  std::vector<PlannedLeg> legs;
};
BOOST_DESCRIBE_STRUCT(PlannedJob, (), (id, needs, dynamic, uses, legs))

/// The jobs in file order, with their legs. No `if` is evaluated.
std::vector<PlannedJob> Plan(const workflow::Workflow& workflow);

}  // namespace weft::matrix
