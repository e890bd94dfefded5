#include <algorithm>

#include "history/commits.h"

namespace weft::history {
namespace {

// What a commit's attempts at one leg come to, whatever their order. Of equals, the newest run's stands.
class Outcome {
 public:
  void Add(const Cell& cell) {
    constexpr std::string_view kWeakestFirst = ".kcsatfqr";
    const auto rank = [&](State state) { return kWeakestFirst.find(static_cast<char>(state)); };
    passed_ = passed_ || cell.state == State::kPassed;
    const bool replaces = cell.state == shown_.state && cell.latest && !shown_.latest;
    if (rank(cell.state) > rank(shown_.state) || replaces) shown_ = cell;
  }

  State state() const { return passed_ && HasFailed(shown_.state) ? State::kFlaky : shown_.state; }
  model::JobId job() const { return shown_.job; }

 private:
  Cell shown_;
  bool passed_ = false;
};

// A job that waits for its needs, or was skipped, is one record that stands for all its legs. For each such record
// whose legs other commits have, these are their numbers.
std::map<size_t, std::vector<size_t>> StandIns(const std::vector<Leg>& legs, const std::vector<CommitCells>& commits) {
  std::vector<bool> has_run(legs.size());
  for (const CommitCells& commit : commits) {
    for (const Cell& cell : commit.cells) has_run[cell.leg] = has_run[cell.leg] || cell.started_at != 0;
  }
  std::map<std::string_view, size_t> by_identity;
  for (size_t i = 0; i < legs.size(); ++i) by_identity[legs[i].identity] = i;
  std::map<size_t, std::vector<size_t>> stand_ins;
  for (size_t i = 0; i < legs.size(); ++i) {
    for (const char* next : has_run[i] ? std::vector<const char*>() : std::vector{"[", "/"}) {
      const std::string prefix = legs[i].identity + next;
      for (auto leg = by_identity.lower_bound(prefix); leg != by_identity.end() && leg->first.starts_with(prefix);
           ++leg)
        stand_ins[i].push_back(leg->second);
    }
  }
  return stand_ins;
}

}  // namespace

Grid ReadGrid(store::Store& store, const store::Branch& branch, store::Window window) {
  Summaries summaries(store);
  std::vector<std::string> shas = summaries.reader().CommitsOf(branch, window.offset + window.limit + 1);
  Grid grid{branch.name, std::ssize(shas) > window.offset + window.limit, summaries.reader().Incidents(branch.repo)};
  if (grid.more) shas.pop_back();
  shas.erase(shas.begin(), shas.begin() + std::min(window.offset, std::ssize(shas)));
  std::vector<CommitCells> commits = ReadCommits(summaries, branch, shas);

  const std::vector<Leg>& legs = summaries.legs();
  const auto stand_ins = StandIns(legs, commits);
  std::vector<size_t> order = InViewOrder(legs);
  std::erase_if(order, [&](size_t leg) { return stand_ins.contains(leg); });
  for (const size_t leg : order) grid.columns.push_back(ColumnOf(legs[leg]));
  for (auto& [row, cells] : commits) {
    std::vector<Outcome> outcomes(legs.size());
    for (const Cell& cell : cells) {
      const auto others = stand_ins.find(cell.leg);
      if (others == stand_ins.end()) {
        outcomes[cell.leg].Add(cell);
      } else if (cell.latest) {
        for (const size_t leg : others->second) outcomes[leg].Add(cell);
      }
    }
    for (const size_t leg : order) {
      row.states += static_cast<char>(outcomes[leg].state());
      row.jobs.push_back(outcomes[leg].job());
    }
    grid.commits.push_back(std::move(row));
  }
  return grid;
}

}  // namespace weft::history
