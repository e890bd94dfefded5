#pragma once

#include <string>
#include <vector>

#include "weft/runner/runner.h"

namespace weft::runner {

enum class Health { kOk, kWarning, kFault };
constexpr std::array<std::string_view, 3> NamesOf(Health /*tag*/) { return {"ok", "warning", "fault"}; }

/// A warning is about what only some jobs need. With a fault, a runner cannot work.
struct Checkup {
  std::string name;
  Health health = Health::kOk;
  std::string finding;
  std::string remedy;
};
BOOST_DESCRIBE_STRUCT(Checkup, (), (name, health, finding, remedy))

/// The address, TLS, the clock, and the token on a runner's own kind of connection. It does not join.
std::vector<Checkup> CheckLink(const net::Endpoint& daemon);

/// Of `options`, this reads the work folder, the settings and `sandbox`.
std::vector<Checkup> CheckMachine(const Options& options);

}  // namespace weft::runner
