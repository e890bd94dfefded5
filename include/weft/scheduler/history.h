#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weft/model/job.h"

namespace weft::scheduler {

/// How long one workflow's legs have taken. Immutable.
class History {
 public:
  /// Each leg counts with the median of its samples.
  explicit History(std::vector<model::Sample> samples = {});

  bool empty() const { return legs_.empty(); }

  /// The leg's own time; or else the mean of those legs of its job that share most matrix values with it; or else
  /// the mean of all. A minute, if there are none.
  Duration Estimate(const std::string& identity) const;

  /// The legs of a job that has not been expanded, and those of any workflow that it calls.
  std::vector<const model::Sample*> Below(const std::string& identity) const;

 private:
  struct Relative {
    std::vector<size_t> values;  // hashed and sorted
    Duration duration;
  };

  std::map<std::string, model::Sample> legs_;
  std::map<std::string, std::vector<Relative>> families_;  // by identity without the matrices
  Duration mean_ = std::chrono::minutes(1);
};

}  // namespace weft::scheduler
