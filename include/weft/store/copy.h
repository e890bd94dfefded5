#pragma once

#include <string>
#include <vector>

#include "weft/base/files.h"
#include "weft/base/json.h"

namespace weft::store {

struct CopySummary {
  int64_t runs = 0;
  int64_t files = 0;
  int64_t missing_files = 0;  ///< Artifacts and cache entries that were gone, and so are left out.
  int64_t bytes = 0;
};
BOOST_DESCRIBE_STRUCT(CopySummary, (), (runs, files, missing_files, bytes))

/// Copies a data folder as it is at one moment, while a daemon may be using it: the database, the files that it
/// names, and those of `also` that exist. `to` must be absent or empty, and appears whole or not at all.
CopySummary CopyData(const Path& from, const Path& to, const std::vector<std::string>& also);

}  // namespace weft::store
