#include "weft/runner/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <set>

#include <re2/re2.h>
#include <spdlog/spdlog.h>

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

// Empty if there is no such program, or its driver does not answer.
std::string AskNvidia(std::vector<std::string> arguments) {
  if (FindProgram("nvidia-smi", Getenv("PATH")).empty()) return "";
  arguments.insert(arguments.begin(), "nvidia-smi");
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  std::string report;
  const Watch watch{[&](std::string_view bytes) { report += bytes; },
                    [&] { return std::chrono::steady_clock::now() < deadline ? Urge::kGo : Urge::kKill; }};
  return RunProcess({std::move(arguments), OwnEnvironment()}, watch).ok() ? report : "";
}

// ROCm counts the topology's nodes that are no CPUs. This gives each one's properties.
std::vector<std::string> AmdNodes(const Path& topology) {
  std::vector<std::string> nodes;
  for (int node = 0; std::filesystem::exists(topology / std::to_string(node)); ++node) {
    try {
      std::string properties = ReadFile(topology / std::to_string(node) / "properties");
      if (NumberAfter(properties, "simd_count") > 0) nodes.push_back(std::move(properties));
    } catch (const Error&) {  // as in a container that was not given this one
    }
  }
  return nodes;
}

void DetectGpus(Machine& machine, const Path& amd_topology) {
  for (const std::string& line : SplitList(AskNvidia({"--query-gpu=index,name", "--format=csv,noheader"}), "\n")) {
    const std::vector<std::string> fields = SplitList(line, ",");
    if (fields.size() != 2 || !ParseInteger(fields[0])) continue;
    machine.vendor = GpuVendor::kNvidia;
    machine.hardware.gpus.push_back(fields[0]);
    std::string model = ToLower(fields[1]);
    RE2::GlobalReplace(&model, "[^a-z0-9]+", "-");
    machine.gpu_model =
        machine.hardware.gpus.size() == 1 || model == machine.gpu_model ? model : "";  // mixed ones have none
  }
  for (const std::string& node :
       machine.vendor == GpuVendor::kNone ? AmdNodes(amd_topology) : std::vector<std::string>()) {
    machine.vendor = GpuVendor::kAmd;
    machine.hardware.gpus.push_back(std::to_string(machine.hardware.gpus.size()));
    const int64_t target = NumberAfter(node, "gfx_target_version").value_or(0);
    const std::string model = fmt::format("gfx{}{:x}{:x}", target / 10000, target / 100 % 100, target % 100);
    machine.gpu_model = machine.hardware.gpus.size() == 1 || model == machine.gpu_model ? model : "";
  }
}

std::optional<std::vector<std::string>> InheritedGpus(GpuVendor vendor) {
  for (const char* name : {"ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"}) {
    if (std::getenv(name) == nullptr || (vendor == GpuVendor::kNvidia && name[0] != 'C')) continue;
    std::vector<std::string> devices = SplitList(Getenv(name), ",");
    // A driver stops at the first that is none, such as -1 or Slurm's NoDevFiles.
    const auto is_device = [](const std::string& id) {
      return ParseInteger(id) >= 0 || id.starts_with("GPU-") || id.starts_with("MIG-");
    };
    devices.erase(std::ranges::find_if_not(devices, is_device), devices.end());
    return devices;
  }
  return std::nullopt;
}

// Those that are named as they stand there; or else counted from 0 as a program inside would, unless some number
// could then mean two devices.
std::vector<std::string> Within(std::vector<std::string> wanted, const std::vector<std::string>& inherited) {
  const auto is_there = [&](const std::string& id) { return std::ranges::find(inherited, id) != inherited.end(); };
  if (wanted.empty() || std::ranges::all_of(wanted, is_there)) return wanted.empty() ? inherited : wanted;
  const auto index_of = [](const std::string& id) { return static_cast<size_t>(ParseInteger(id).value_or(-1)); };
  const bool ambiguous =
      std::ranges::any_of(inherited, [&](const auto& id) { return index_of(id) < inherited.size(); });
  for (std::string& id : wanted) {
    const size_t index = index_of(id);
    if (ambiguous && is_there(id)) continue;
    if (ambiguous || index >= inherited.size())
      throw Error(Error::kInvalid,
                  "the GPU {} is not among those that this process inherited in *_VISIBLE_DEVICES: '{}'", id,
                  fmt::join(inherited, ","));
    id = inherited[index];
  }
  return wanted;
}

// The tightest that this process's control group, or one above it, sets. `read` takes the file's words.
template <typename Read>
double GroupLimit(const char* file, double most, Read read) {
  std::string group;
  RE2::PartialMatch(ReadFile("/proc/self/cgroup"), "(?m)^0::/(.*)$", &group);
  for (Path folder = Path("/sys/fs/cgroup") / group; IsWithin(folder, "/sys/fs/cgroup");
       folder = folder.parent_path()) {
    const std::vector<std::string> words = access((folder / file).c_str(), R_OK) == 0
                                               ? SplitList(ReadFile(folder / file), " \n")
                                               : std::vector<std::string>();
    if (!words.empty() && ParseInteger(words[0])) most = std::min(most, read(words));
  }
  return most;
}

}  // namespace

std::vector<std::string> Machine::Labels() const {
  std::vector<std::string> labels = {fmt::format("cores-{:.0f}", std::ceil(hardware.cpus)),
                                     fmt::format("memory-{:.0f}gb", std::ceil(std::ldexp(hardware.memory_bytes, -30)))};
  if (hardware.gpus.empty()) return labels;
  labels.insert(labels.end(), {"gpu", fmt::format("gpus-{}", hardware.gpus.size())});
  if (vendor != GpuVendor::kOnTrust) labels.emplace_back(NameOf(vendor));
  if (!gpu_model.empty()) labels.push_back(gpu_model);
  return labels;
}

Machine DetectMachine(std::vector<std::string> wanted, const Path& amd_topology) {
  if (wanted == std::vector<std::string>{"all"}) wanted.clear();
  for (const std::string& gpu : wanted) {
    if (RE2::FullMatch(gpu, R"(\d+-\d+)") || std::ranges::count(wanted, gpu) > 1) {
      throw Error(Error::kInvalid, "--gpus takes each device once, as in 0,1,2,3; check the {}", gpu);
    }
  }
  Machine machine;
  cpu_set_t cores;
  const int core_count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  machine.hardware.cpus = GroupLimit("cpu.max", core_count,
                                     [](const auto& words) { return std::stod(words.at(0)) / std::stod(words.at(1)); });
  machine.hardware.memory_bytes =
      std::llround(GroupLimit("memory.max", memory, [](const auto& words) { return std::stod(words[0]); }));
  DetectGpus(machine, amd_topology);
  for (const std::string& gpu : machine.hardware.gpus.empty() ? std::vector<std::string>() : wanted) {
    if (ParseInteger(gpu) >= std::ssize(machine.hardware.gpus))
      spdlog::warn("--gpus names devices, and is no count: this machine seems to have no GPU {}", gpu);
  }
  const auto inherited = InheritedGpus(machine.vendor);
  if (inherited || !wanted.empty()) machine.hardware.gpus = inherited ? Within(wanted, *inherited) : wanted;
  if (machine.vendor == GpuVendor::kNone && !machine.hardware.gpus.empty()) machine.vendor = GpuVendor::kOnTrust;
  return machine;
}

std::vector<Path> GpuDevices(GpuVendor vendor, const std::vector<std::string>& gpus, const Path& amd_topology) {
  if (gpus.empty() || vendor < GpuVendor::kNvidia) return {};
  const bool nvidia = vendor == GpuVendor::kNvidia;
  const std::vector<std::string> nodes = nvidia ? std::vector<std::string>() : AmdNodes(amd_topology);
  std::vector<Path> devices = nvidia ? std::vector<Path>{"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"}
                                     : std::vector<Path>{"/dev/kfd"};
  for (const std::string& gpu : gpus) {
    // A GPU's index is not the number of its device file.
    const auto index = static_cast<size_t>(ParseInteger(gpu).value_or(-1));
    const auto minor = nvidia                 ? NumberAfter(AskNvidia({"--query", "--id=" + gpu}), "Minor Number")
                       : index < nodes.size() ? NumberAfter(nodes[index], "drm_render_minor")
                                              : std::nullopt;
    if (!minor) throw Error(Error::kNotFound, "cannot find the device file of the GPU {}", gpu);
    devices.emplace_back(fmt::format("/dev/{}{}", nvidia ? "nvidia" : "dri/renderD", *minor));
  }
  return devices;
}

}  // namespace weft::runner
