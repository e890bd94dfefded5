#include "runner/job_gpus.h"

#include <algorithm>

#include "weft/base/text.h"

namespace weft::runner {
namespace {

// How many words of an option that asks for GPUs start here.
size_t GpuOptionAt(const std::vector<std::string>& options, size_t i) {
  const size_t equals = options[i].find('=');
  const std::string name = options[i].substr(0, equals);
  const std::string value = equals != std::string::npos ? options[i].substr(equals + 1)
                            : i + 1 < options.size()    ? options[i + 1]
                                                        : "";
  const bool asks =
      name == "--gpus" || (name == "--device" && (value.starts_with("nvidia.com/gpu") ||
                                                  value.starts_with("/dev/dri") || value.starts_with("/dev/kfd")));
  return !asks ? 0 : equals != std::string::npos || i + 1 == options.size() ? 1 : 2;
}

void SetVisible(Environment& variables, const std::string& name, std::vector<std::string> devices) {
  if (variables.contains(name)) {
    std::vector<std::string> chosen = SplitList(variables[name], ",");
    const auto is_own = [&](const std::string& id) { return std::ranges::find(devices, id) != devices.end(); };
    const bool handed_on = chosen == devices;  // as by a step that copies the variable to GITHUB_ENV
    for (std::string& id : chosen) {
      const std::optional<size_t> index = ParseInteger(id);
      if (!handed_on) id = index ? (*index < devices.size() ? devices[*index] : "") : is_own(id) ? id : "";
    }
    std::erase(chosen, "");
    devices = std::move(chosen);
  }
  variables[name] = fmt::format("{}", fmt::join(devices, ","));
}

}  // namespace

void AddGpuVariables(const Job& job, bool only_its_own, Environment& variables) {
  const GpuVendor vendor = job.slot.setup.gpu_vendor;
  if (vendor == GpuVendor::kNone) return;
  std::vector<std::string> from_zero(job.assignment.gpus.size());
  for (size_t i = 0; i < from_zero.size(); ++i) from_zero[i] = std::to_string(i);
  const std::vector<std::string>& devices =
      only_its_own && vendor != GpuVendor::kOnTrust ? from_zero : job.assignment.gpus;
  SetVisible(variables, "ROCR_VISIBLE_DEVICES", devices);
  // HIP heeds these two as well, and applies them to what the first has left.
  SetVisible(variables, "CUDA_VISIBLE_DEVICES", vendor == GpuVendor::kAmd ? from_zero : devices);
  if (vendor == GpuVendor::kAmd) SetVisible(variables, "HIP_VISIBLE_DEVICES", from_zero);
  if (vendor == GpuVendor::kNvidia && !job.slot.inherited.contains("CUDA_DEVICE_ORDER"))
    variables.emplace("CUDA_DEVICE_ORDER", "PCI_BUS_ID");  // as nvidia-smi counts
}

bool AsksForGpus(const std::vector<std::string>& options) {
  for (size_t i = 0; i < options.size(); ++i) {
    if (GpuOptionAt(options, i) > 0) return true;
  }
  return false;
}

bool GetsGpus(const Job& job, const std::vector<std::string>& options) {
  return job.slot.setup.gpu_vendor >= GpuVendor::kNvidia && (job.assignment.asked_for_gpus || AsksForGpus(options));
}

std::vector<std::string> WithOwnGpus(const Job& job, bool podman, std::vector<std::string> options) {
  if (!GetsGpus(job, options)) return options;
  std::vector<std::string> kept;
  for (size_t i = 0; i < options.size(); i += std::max<size_t>(GpuOptionAt(options, i), 1)) {
    if (GpuOptionAt(options, i) == 0) kept.push_back(options[i]);
  }
  const std::vector<std::string>& gpus = job.assignment.gpus;
  if (job.slot.setup.gpu_vendor == GpuVendor::kAmd) {
    for (const Path& device : GpuDevices(GpuVendor::kAmd, gpus)) kept.push_back("--device=" + device.native());
  } else if (podman) {
    for (const std::string& gpu : gpus) kept.push_back("--device=nvidia.com/gpu=" + gpu);
  } else if (!gpus.empty()) {
    kept.push_back(fmt::format("--gpus=\"device={}\"", fmt::join(gpus, ",")));
  }
  return kept;
}

}  // namespace weft::runner
