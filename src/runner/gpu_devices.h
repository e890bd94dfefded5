#pragma once

#include <string>
#include <vector>

#include "weft/base/files.h"

namespace weft::runner {

// The device files that it takes to use these GPUs and no others. None, if this machine has no such GPUs.
std::vector<Path> GpuDevices(const std::vector<std::string>& gpus,
                             const Path& amd_topology = "/sys/class/kfd/kfd/topology/nodes");

}  // namespace weft::runner
