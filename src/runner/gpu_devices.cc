#include "runner/gpu_devices.h"

#include "runner/process.h"
#include "runner/slot_setup.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

// The number that ends the first line with that name.
std::optional<int64_t> NumberAfter(std::string_view text, std::string_view name) {
  while (!text.empty()) {
    const std::string_view line = Trim(TakeLine(text));
    if (line.starts_with(name)) return ParseInteger(line.substr(line.rfind(' ') + 1));
  }
  return std::nullopt;
}

// A GPU's index is not the number of its device file.
std::vector<Path> NvidiaDevices(const std::vector<std::string>& gpus) {
  if (FindProgram("nvidia-smi", Getenv("PATH")).empty()) return {};
  std::vector<Path> devices;
  for (const std::string& gpu : gpus) {
    std::string report;
    RunProcess({{"nvidia-smi", "--query", "--id=" + gpu}, OwnEnvironment()},
               {[&](std::string_view bytes) { report += bytes; }});
    const std::optional<int64_t> minor = NumberAfter(report, "Minor Number");
    if (!minor) return {};
    devices.emplace_back(fmt::format("/dev/nvidia{}", *minor));
  }
  devices.insert(devices.end(), {"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"});
  return devices;
}

// ROCm counts the topology's nodes that are no CPUs.
std::vector<Path> AmdDevices(const std::vector<std::string>& gpus, const Path& topology) {
  std::vector<int64_t> minors;
  for (int node = 0; std::filesystem::exists(topology / std::to_string(node)); ++node) {
    const std::string properties = ReadFile(topology / std::to_string(node) / "properties");
    if (NumberAfter(properties, "simd_count") > 0)
      minors.push_back(NumberAfter(properties, "drm_render_minor").value_or(0));
  }
  std::vector<Path> devices;
  for (const std::string& gpu : gpus) {
    const auto index = static_cast<size_t>(ParseInteger(gpu).value_or(-1));
    if (index >= minors.size()) return {};
    devices.emplace_back(fmt::format("/dev/dri/renderD{}", minors[index]));
  }
  devices.emplace_back("/dev/kfd");
  return devices;
}

}  // namespace

std::vector<Path> GpuDevices(const std::vector<std::string>& gpus, const Path& amd_topology) {
  if (gpus.empty()) return {};
  std::vector<Path> devices = NvidiaDevices(gpus);
  return devices.empty() ? AmdDevices(gpus, amd_topology) : devices;
}

}  // namespace weft::runner
