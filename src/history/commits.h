#pragma once

#include "weft/history/summaries.h"
#include "weft/history/views.h"

namespace weft::history {

// A commit of a branch, with the attempts of all its runs there.
struct CommitCells {
  GridRow row;  // without `states` and `jobs`
  std::vector<Cell> cells;
};

// Newest first, by when each first ran.
std::vector<CommitCells> ReadCommits(Summaries& summaries, const store::Branch& branch,
                                     const std::vector<std::string>& shas);

Column ColumnOf(const Leg& leg);

// The numbers of the legs: by workflow, then with each job's legs together, and otherwise as they first came.
std::vector<size_t> InViewOrder(const std::vector<Leg>& legs);

}  // namespace weft::history
