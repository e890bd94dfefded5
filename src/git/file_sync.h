#pragma once

#include "git/layout.h"
#include "git/library.h"
#include "weft/git/work_tree.h"

namespace weft::git {

/// Makes the files in `folder` those of `root`, and writes the index. A file that is right already keeps its time.
///
/// libgit2's own checkout will not do: it believes the job's index, spares nested repositories, knows no sparse
/// checkout and writes through hard links. This one enters only real folders and replaces files instead of writing
/// into them. REQUIRES: nothing else changes the folder meanwhile.
void SyncFiles(git_repository* repository, const Path& folder, const Node& root, const CheckoutOptions& options);

}  // namespace weft::git
