// What jobs need of a runner's machine.
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "runner/enclosure.h"
#include "weft/base/text.h"
#include "weft/runner/command.h"
#include "weft/runner/doctor.h"

namespace weft::runner {
namespace {

// With the variables that jobs get.
CommandResult Probe(const Settings& settings, std::vector<std::string> words) {
  CommandResult result = RunCommand(std::move(words), std::chrono::seconds(20), settings.env);
  result.output = Trim(result.output.substr(0, result.output.find('\n')));
  return result;
}

Checkup CheckProgram(const Settings& settings, const std::string& name, Health without, const char* remedy) {
  const CommandResult version = Probe(settings, {name, "--version"});
  return version.ok ? Checkup{name, Health::kOk, version.output} : Checkup{name, without, version.fault, remedy};
}

Checkup CheckDisk(const Path& work) {
  constexpr int64_t kComfortable = int64_t{10} << 30;
  constexpr const char* kElsewhere = "give --work a folder that this user may write and run programs in";
  Path existing = std::filesystem::absolute(work);
  for (std::error_code unreachable; !std::filesystem::exists(existing, unreachable);) existing = existing.parent_path();
  struct statvfs disk {};
  try {
    WriteFile(ScratchPath(existing).path(), "");
    if (statvfs(existing.c_str(), &disk) != 0) throw ErrnoError("cannot look at " + existing.string());
    CheckRoom(existing);
  } catch (const Error& error) {
    return {"disk", Health::kFault, error.what(),
            error.kind() == Error::kFull ? "make room, or give --work a folder on another disk" : kElsewhere};
  }
  if ((disk.f_flag & ST_NOEXEC) != 0)
    return {"disk", Health::kFault, existing.string() + " is mounted noexec", kElsewhere};
  const auto free = static_cast<int64_t>(disk.f_bavail * disk.f_frsize);
  return {"disk", free < kComfortable ? Health::kWarning : Health::kOk,
          fmt::format("{} free for {}", FormatBytes(free), work.string()),
          free < kComfortable
              ? "builds and warm trees can soon fill that: make room, or give --work a folder on a larger disk"
              : ""};
}

Checkup CheckNode(const Settings& settings) {
  constexpr int kOldestForActions = 20;
  constexpr const char* kRemedy =
      "JavaScript actions ask for Node.js 20 or 24: install it, and name it under `node` in the runner's settings";
  std::vector<std::string> versions;
  for (const auto& [runtime, program] :
       settings.node.empty() ? std::map<std::string, std::string>{{"", "node"}} : settings.node) {
    const CommandResult version = Probe(settings, {program, "--version"});
    if (!version.ok) return {"Node.js", runtime.empty() ? Health::kWarning : Health::kFault, version.fault, kRemedy};
    const std::vector<std::string> parts = SplitList(version.output, "v.");
    if (runtime.empty() && (parts.empty() || ParseInteger(parts[0]) < kOldestForActions))
      return {"Node.js", Health::kWarning, version.output, kRemedy};
    versions.push_back(runtime.empty() ? version.output : fmt::format("{} for {}", version.output, runtime));
  }
  return {"Node.js", Health::kOk, ListInWords(versions)};
}

Checkup CheckContainers(const Settings& settings) {
  std::vector<std::string> faults;
  const std::string& chosen = settings.container_engine;
  for (const std::string& engine :
       chosen.empty() ? std::vector<std::string>{"docker", "podman"} : std::vector{chosen}) {
    const CommandResult listed = Probe(settings, {engine, "ps"});
    if (listed.ok) return {"containers", Health::kOk, Probe(settings, {engine, "--version"}).output};
    faults.push_back(listed.fault);
  }
  return {
      "containers", chosen.empty() ? Health::kWarning : Health::kFault, fmt::format("{}", fmt::join(faults, "; ")),
      "for `container`, `services` and Docker actions, install Podman, or start Docker and add this user to its group"};
}

Checkup CheckSandbox(Options options) {
  const Health without = options.sandbox || !options.settings.hide.empty() ? Health::kFault : Health::kWarning;
  const ScratchPath work(std::filesystem::temp_directory_path());
  try {
    MakePrivateFolder(options.work = work.path());
    options.sandbox = true;
    const Enclosure tried(options);
  } catch (const Error& error) {
    return {"sandbox", without, error.what(),
            "for --sandbox and hiding, install bubblewrap and let this user make namespaces"};
  }
  return {"sandbox", Health::kOk, "bubblewrap works"};
}

// Display and compute controllers of NVIDIA's and AMD's.
bool HasGpuCard() {
  std::error_code no_bus;
  return std::ranges::any_of(
      std::filesystem::directory_iterator("/sys/bus/pci/devices", no_bus), [](const auto& device) {
        const std::string vendor = ReadFile(device.path() / "vendor"), kind = ReadFile(device.path() / "class");
        return (vendor.starts_with("0x10de") || vendor.starts_with("0x1002")) &&
               (kind.starts_with("0x03") || kind.starts_with("0x12"));
      });
}

Checkup CheckGpus(const Settings& settings) {
  const Machine machine = DetectMachine({});
  if (machine.hardware.gpus.empty()) {
    const bool has_driver_tool = Probe(settings, {"sh", "-c", "command -v nvidia-smi"}).ok;
    const CommandResult listed = has_driver_tool ? Probe(settings, {"nvidia-smi", "-L"}) : CommandResult{true};
    if (listed.ok && !HasGpuCard()) return {"GPUs", Health::kOk, "none"};
    return {"GPUs", Health::kWarning,
            listed.ok ? "there is a card, and no GPU is on offer"
                      : "nvidia-smi fails: " + (listed.output.empty() ? listed.fault : listed.output),
            "install or reload its driver, and check CUDA_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES"};
  }
  for (const Path& device : GpuDevices(machine.vendor, machine.hardware.gpus)) {
    if (std::filesystem::is_character_file(device) && access(device.c_str(), R_OK | W_OK) != 0)
      return {"GPUs", Health::kFault, ErrnoError("cannot open " + device.string()).what(),
              "add this user to the device's group, usually `render` or `video`"};
  }
  return {"GPUs", Health::kOk,
          std::string(Trim(fmt::format("{} {}", Count(std::ssize(machine.hardware.gpus), "GPU"), machine.gpu_model)))};
}

}  // namespace

std::vector<Checkup> CheckMachine(const Options& options) {
  const Settings& settings = options.settings;
  return {
      CheckDisk(options.work),
      CheckProgram(settings, "bash", Health::kFault, "`run` steps need it: install bash"),
      CheckProgram(settings, "git", Health::kWarning, "checkout works without it, but many steps call it: install git"),
      CheckNode(settings),
      CheckContainers(settings),
      CheckSandbox(options),
      CheckGpus(settings)};
}

}  // namespace weft::runner
