#pragma once

#include <map>
#include <set>
#include <string>

#include "weft/model/run.h"

namespace weft::cli {

// A run as a watcher knows it.
struct RunView {
  model::Run run;
  std::string time_left;
  std::map<model::JobId, model::Job> jobs;
};

// Shows a run as it goes, on standard error: a line for each job's start and end or, if `live`, a picture of the whole
// matrix that is redrawn in place.
class Progress {
 public:
  explicit Progress(bool live) : live_(live) {}
  Progress(const Progress&) = delete;
  ~Progress() { Erase(); }

  // `before` is null for a job that is new.
  void Note(const model::Job* before, const model::Job& job);
  void Draw(const RunView& view);

  // Text that stays, above the picture.
  void Print(std::string_view text);

 private:
  void Erase();

  const bool live_;
  size_t lines_drawn_ = 0;
  size_t frame_ = 0;
  std::set<std::string> reasons_told_;
};

// "3 passed, 1 failed, 2 running"
std::string DescribeCounts(const model::Counts& counts);

// A job's or run's conclusion, or else its status.
std::string StateOf(model::Status status, std::optional<model::Conclusion> conclusion);

// By a run's or job's document, to the second; empty if it has no estimate.
std::string TimeLeft(const Json& document);

}  // namespace weft::cli
