#pragma once

#include <memory>

#include "runner/job.h"

namespace weft::runner {

// Reads the job's workflow, makes its folders and contexts, and returns the scope of its steps.
std::shared_ptr<Scope> SetUpJob(Job& job);

// Leaves nothing at `root`. What cannot be removed, such as a container's files, is moved out of the way.
void DiscardJobFolder(const Path& root);

}  // namespace weft::runner
