#pragma once

#include <functional>
#include <string>
#include <vector>

#include "weft/store/store.h"

namespace weft::engine {

// Changes the rows that name stored files, and returns the names of the files that no row needs any more.
using FileChange = std::function<std::vector<std::string>(store::Writer&, const std::string& new_name)>;

// Moves `file`, if there is one, into the store, and commits `change`. Files are removed only once their rows are
// gone, so that a crash can leave a stray file but never a row without one.
void CommitWithFile(store::Store& store, const Path& file, const FileChange& change);

}  // namespace weft::engine
