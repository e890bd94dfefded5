#pragma once

#include <optional>
#include <span>
#include <vector>

/// What a number's values over commits say of a change in it.
namespace weft::insight {

/// REQUIRES: there are values. It reorders them.
double Quantile(std::span<double> values, double share);
inline double Median(std::vector<double> values) { return Quantile(values, 0.5); }

/// How far apart two values are, as a share of the larger.
double Gap(double one, double other);

/// The gap from one commit to the next that chance alone all but never passes, going by a series' past. With little of
/// that it is at least a tenth, and it is never under a fiftieth.
double NoiseOf(std::span<const double> values);

/// Where durations, oldest first, rose and stayed risen.
struct Rise {
  size_t index = 0;  ///< Of the first slow one.
  double before = 0;
  double after = 0;
};
std::optional<Rise> FindRise(const std::vector<double>& durations);

}  // namespace weft::insight
