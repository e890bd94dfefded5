#pragma once

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "history/benchmark_files.h"

namespace weft::history {

// A configuration's results on one commit.
struct Snapshot {
  MeasuredCommit commit;
  std::vector<Reading> readings;  // by the number of a series; NaN for none

  double At(size_t series) const { return series < readings.size() ? readings[series].value : NAN; }
};

// The series of all the models of a suite and backend, for one metric.
struct Group {
  SeriesName name;
  std::vector<size_t> members;
};

// Reads snapshots for one view, and numbers their series across them.
class Snapshots {
 public:
  Snapshots(const store::Reader& reader, std::string repo) : reader_(reader), repo_(std::move(repo)) {}

  // It has no readings if the commit has no results.
  Snapshot Read(const store::Configuration& configuration, const std::string& sha);

  // Oldest first.
  std::vector<Snapshot> ReadBranch(const BenchmarkScope& scope, Time until, int most);

  const std::vector<SeriesName>& names() const { return names_; }
  std::vector<Group> Groups() const;

  // Over the models that pass in `snapshot`, and also in `other` if there is one. NaN if there are none.
  double Aggregate(const Group& group, const Snapshot& snapshot, const Snapshot* other = nullptr) const;

 private:
  // The series of a model that say whether it passes.
  struct Model {
    size_t pass = SIZE_MAX;
    size_t speedup = SIZE_MAX;
  };

  size_t Number(SeriesName name);

  const store::Reader& reader_;
  const std::string repo_;
  std::vector<SeriesName> names_;
  std::vector<const Model*> model_of_;
  std::map<std::string, size_t> numbers_;
  std::map<std::string, Model> models_;
  std::map<std::string, std::vector<size_t>> layouts_;
};

}  // namespace weft::history
