#pragma once

#include <vector>

#include "forge/project.h"

namespace weft::forge {

store::CommitStatus GateStatus(const Project& project, const insight::Triage& triage, const store::Merge* cleared);

// One for each job whose turn has come, or for its matrix or run where those are too many.
std::vector<store::CommitStatus> JobStatuses(const Project& project, const std::vector<insight::RunResults>& runs,
                                             const insight::Triage& triage);

}  // namespace weft::forge
