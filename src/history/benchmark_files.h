#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "weft/history/benchmarks.h"

namespace weft::history {

constexpr const char* kPassRate = "pass_rate";  // 1 or 0 for a model

// As it is stored.
struct Reading {
  double value = 0;
  double error = 0;  // the standard error of its repetitions, as a share of the value
};

// REQUIRES: some values.
Reading ReadingOf(const std::vector<double>& repetitions);

// Each series' repetitions, by configuration.
struct BenchmarkFile {
  struct Part {
    store::Configuration configuration;
    std::map<std::tuple<std::string, std::string, std::string, std::string>, std::pair<SeriesName, std::vector<double>>>
        series;
  };
  std::map<std::tuple<std::string, std::string, std::string, std::string>, Part> parts;
};

// In PyTorch's format or Google Benchmark's. `machine` stands for the hardware where neither the file's folder nor a
// record names any. Throws for the first bad record, by its place.
BenchmarkFile ReadBenchmarkFile(const std::string& file, std::string text, const std::string& machine);

}  // namespace weft::history
