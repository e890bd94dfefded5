#pragma once

#include <string>
#include <vector>

#include "weft/runner/machine.h"
#include "weft/runner/runner.h"

namespace weft::runner {

// The descriptors that a slot starts with: its runner's channel, and its own program.
constexpr int kSlotChannel = 3;
constexpr int kSlotProgram = 4;

// The first thing that a runner tells a slot. The runner's token is no part of it.
struct SlotSetup {
  enum Enclosed { kOpen, kHiding, kSandbox };

  std::string runner_name;
  std::string daemon_url;
  std::string daemon_pin;
  std::string folder;  // the slot's own
  GpuVendor gpu_vendor = GpuVendor::kNone;
  Settings settings;
  bool confine_hosted_jobs = false;
  Enclosed enclosure = kOpen;
};
BOOST_DESCRIBE_STRUCT(SlotSetup, (),
                      (runner_name, daemon_url, daemon_pin, folder, gpu_vendor, settings, confine_hosted_jobs,
                       enclosure))

SlotSetup SetupOf(const Options& options, const Path& folder);

// As RUNNER_ARCH has it: "X64", "ARM64".
std::string Architecture();

// This process's variables, less Weft's own, which hold its token.
Environment OwnEnvironment();

// Those of them that jobs get, and the settings' own.
Environment InheritedEnvironment(const Settings& settings);

}  // namespace weft::runner
