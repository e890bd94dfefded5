#include "weft/runner/settings.h"

#include <fnmatch.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "runner/slot_setup.h"
#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"
#include "weft/workflow/schema.h"

namespace weft::runner {

Settings ReadSettings(const std::string& path) {
  using namespace workflow::schema;
  static const Ptr kSchema = Mapping("a runner's settings file", {{"pass_env", ListOf(Word())},
                                                                  {"env", MapOf(String())},
                                                                  {"node", MapOf(Word())},
                                                                  {"tool_cache", String()},
                                                                  {"container_engine", String()},
                                                                  {"container_mounts", ListOf(Word())},
                                                                  {"before_job", String()},
                                                                  {"after_job", String()},
                                                                  {"hide", ListOf(Word())},
                                                                  {"sandbox_mounts", ListOf(Word())},
                                                                  {"work_tree_days", Number(0, 1e6)},
                                                                  {"work_trees_gb", Number(0, 1e6)}});
  const auto document = workflow::ReadSettingsFile(path, *kSchema);
  Settings settings = expr::ToJson(workflow::Evaluate(&document->root, {}));
  const Path folder = std::filesystem::absolute(path).parent_path();
  workflow::Diagnostics diagnostics;
  const auto find_program = [&](const workflow::Node* node, std::string& program) {
    if (program.empty()) return;
    program = (folder / program).lexically_normal();
    if (access(program.c_str(), X_OK) != 0) diagnostics.Add(node->Fault(ErrnoError("cannot run " + program).what()));
  };
  find_program(document->root.Find("before_job"), settings.before_job);
  find_program(document->root.Find("after_job"), settings.after_job);
  for (const workflow::Entry& entry : EntriesOf(document->root.Find("node"))) {
    const std::string runtime = entry.key.text();
    find_program(&entry.value, settings.node[runtime]);
    if (runtime.starts_with("node") && ParseInteger(runtime.substr(4))) continue;
    diagnostics.Add(entry.key.Fault(fmt::format("'{}' is no value of 'runs.using', such as node24", runtime)));
  }
  if (!settings.tool_cache.empty()) settings.tool_cache = (folder / settings.tool_cache).lexically_normal();
  for (std::string& hidden : settings.hide) hidden = folder / hidden;
  diagnostics.ThrowIfErrors();
  return settings;
}

SlotSetup SetupOf(const Options& options, const Path& folder) {
  return {options.name,           options.daemon.url, options.daemon.pin,         folder,
          options.machine.vendor, options.settings,   options.confine_hosted_jobs};
}

std::string Architecture() {
  utsname system{};
  uname(&system);
  const std::string_view machine = system.machine;
  if (machine == "x86_64") return "X64";
  if (machine == "aarch64") return "ARM64";
  return machine.starts_with("arm") ? "ARM" : machine.ends_with("86") ? "X86" : ToUpper(machine);
}

std::vector<std::string> MachineLabels() { return {"self-hosted", "linux", ToLower(Architecture())}; }

Environment OwnEnvironment() {
  Environment all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos && !text.starts_with("WEFT_"))
      all.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return all;
}

Environment InheritedEnvironment(const Settings& settings) {
  std::vector<std::string> patterns = SplitList(
      "PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_* TZ TMPDIR XDG_RUNTIME_DIR LD_LIBRARY_PATH "
      "CUDA_* CUDNN_* NVIDIA_VISIBLE_DEVICES NVIDIA_DRIVER_CAPABILITIES ROCM_* ROCR_* HIP_* "
      "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy "
      "SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS",
      " ");
  patterns.insert(patterns.end(), settings.pass_env.begin(), settings.pass_env.end());
  Environment inherited = settings.env;
  for (const auto& variable : OwnEnvironment()) {
    const auto matches = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), variable.first.c_str(), 0) == 0;
    };
    if (std::ranges::any_of(patterns, matches)) inherited.insert(variable);
  }
  inherited.emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
  return inherited;
}

}  // namespace weft::runner
