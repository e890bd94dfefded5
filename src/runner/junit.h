#pragma once

#include <string>
#include <vector>

#include "weft/base/files.h"

namespace weft::runner {

// Now, by the coarse clock that files get their times from.
std::filesystem::file_time_type FileClockNow();

// A log line for each failed test in the JUnit files below those folders that were written since then.
std::string FailuresInJUnitFiles(const std::vector<Path>& folders, std::filesystem::file_time_type since);

}  // namespace weft::runner
