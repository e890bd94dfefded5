#include "weft/base/limits.h"

namespace weft {
namespace {

constinit Limits current_limits;

}  // namespace

const Limits& CurrentLimits() { return current_limits; }
void SetLimits(const Limits& limits) { current_limits = limits; }

}  // namespace weft
