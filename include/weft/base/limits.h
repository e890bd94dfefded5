#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/base/json.h"

namespace weft {

/// How much a workflow and its jobs may ask of this process. configs/settings.yml names and explains each.
struct Limits {
  size_t file_bytes = 4 << 20;
  size_t yaml_depth = 64;
  size_t yaml_values = 250'000;  ///< With aliases written out.
  size_t expression_length = 21'000;
  int expression_depth = 50;
  size_t value_bytes = 16 << 20;
  size_t legs = 100'000;  ///< In one matrix, and in all the matrices of a run together.
  size_t outputs_bytes = 4 << 20;
  int64_t log_bytes = int64_t{4} << 30;
};
BOOST_DESCRIBE_STRUCT(Limits, (),
                      (file_bytes, yaml_depth, yaml_values, expression_length, expression_depth, value_bytes, legs,
                       outputs_bytes, log_bytes))

/// Those in force. They belong to the process, since every parser and evaluator would otherwise have to carry them.
const Limits& CurrentLimits();

/// REQUIRES: no other thread is reading them.
void SetLimits(const Limits& limits);

}  // namespace weft
