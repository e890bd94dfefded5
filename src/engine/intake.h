#pragma once

#include <optional>

#include "weft/engine/engine.h"
#include "weft/scheduler/events.h"

namespace weft::engine {

// A submission that has been read and resolved, and lacks only its numbers.
struct Draft {
  model::Run run;
  scheduler::RunSpec spec;
};

// The slow half: reads the workflow and asks the remote. Throws if either is at fault.
Draft PrepareRun(const Submission& submission, const Settings& settings, Sources& sources, const Variables& variables);

// A run that has failed before it had a job.
Draft PrepareRefusal(const Submission& submission, const std::string& reason);

// The quick half, for the loop: numbers the run and evaluates what may read those numbers. Throws InvalidFile.
scheduler::Submitted NumberRun(Draft draft, model::RunId id, int run_number);

// The name that a workflow's text is stored under.
std::string DigestOf(const workflow::Workflow& workflow);

}  // namespace weft::engine
