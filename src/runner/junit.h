#pragma once

#include <functional>
#include <string>
#include <vector>

#include "weft/base/files.h"
#include "weft/model/job.h"

namespace weft::runner {

// Now, by the coarse clock that files get their times from.
std::filesystem::file_time_type FileClockNow();

// A log line for each failed test in the JUnit files below those folders that were written since then.
std::string FailuresInJUnitFiles(const std::vector<Path>& folders, std::filesystem::file_time_type since);

model::TestResults ResultsInJUnitFiles(const std::vector<Path>& folders, std::filesystem::file_time_type since,
                                       const std::function<std::string(std::string_view)>& mask);

}  // namespace weft::runner
