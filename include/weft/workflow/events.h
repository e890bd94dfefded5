#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "weft/base/time.h"
#include "weft/workflow/workflow.h"

/// Whether `on` asks for a run.
namespace weft::workflow {

struct Occurrence {
  std::string event;
  std::string action;    ///< What `types` looks at.
  std::string ref;       ///< What `branches` and `tags` look at, in full.
  std::string workflow;  ///< Under workflow_run: the name of the one that ran.

  /// Asked only if `paths` needs it. Nothing if they are not known, and then any filter passes.
  std::function<std::optional<std::vector<std::string>>()> changed_paths;
};

/// Throws InvalidFile for a pattern that is malformed.
bool IsTriggeredBy(const Workflow& workflow, const Occurrence& occurrence);

struct DueSchedule {
  std::string cron;
  std::string minute;  ///< The last that it names, in its time zone.
};

/// The entries of `on.schedule` that name a minute after the first time and no later than the second.
std::vector<DueSchedule> SchedulesDue(const Workflow& workflow, Time after, Time until);

}  // namespace weft::workflow
