#pragma once

#include <array>
#include <string>
#include <vector>

#include "weft/base/files.h"
#include "weft/model/run.h"

namespace weft::runner {

enum class GpuVendor { kNone, kOnTrust, kNvidia, kAmd };
constexpr std::array<std::string_view, 4> NamesOf(GpuVendor /*tag*/) { return {"none", "on_trust", "nvidia", "amd"}; }

constexpr const char* kAmdTopology = "/sys/class/kfd/kfd/topology/nodes";

struct Machine {
  model::Hardware hardware;
  GpuVendor vendor = GpuVendor::kNone;
  std::string gpu_model;

  /// "cores-16", "memory-64gb"; and with GPUs "gpu", "gpus-8", their vendor and their model.
  std::vector<std::string> Labels() const;
};

/// What this process may use of its machine. Its GPUs are `wanted`, or else all, within any CUDA_VISIBLE_DEVICES or
/// ROCR_VISIBLE_DEVICES that it inherited. Throws if `wanted` is outside those.
Machine DetectMachine(std::vector<std::string> wanted, const Path& amd_topology = kAmdTopology);

/// The device files that it takes to use these GPUs and no others. None, if they are taken on trust.
std::vector<Path> GpuDevices(GpuVendor vendor, const std::vector<std::string>& gpus,
                             const Path& amd_topology = kAmdTopology);

}  // namespace weft::runner
