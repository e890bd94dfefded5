#include "runner/enclosure.h"

#include <unistd.h>

#include "runner/process.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

void AddWords(std::vector<std::string>& words, std::initializer_list<std::string> more) {
  words.insert(words.end(), more);
}

// Under root, the owner's rights would open /etc/shadow and every key there.
std::vector<Path> PrivateEntries(const Path& folder) {
  namespace fs = std::filesystem;
  std::vector<Path> found;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied), end; entry != end;
       ++entry) {
    if ((entry->symlink_status().permissions() & fs::perms::others_read) != fs::perms::none) continue;
    if (access(entry->path().c_str(), R_OK) == 0) found.push_back(entry->path());
    entry.disable_recursion_pending();
  }
  return found;
}

}  // namespace

Enclosure::Enclosure(const Options& options) : options_(options) {
  if (!options.sandbox && options.hidden.empty()) return;
  // As process 1 the slot takes all else with it when it ends, and no other process offers a way out through /proc.
  common_ = {"bwrap", "--unshare-pid", "--as-pid-1", "--cap-drop", "ALL"};
  if (options.sandbox) {
    ShowSystem();
  } else {
    AddWords(common_, {"--dev-bind", "/", "/"});
    for (const char* capability : {"CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID", "SETUID"}) {
      if (geteuid() == 0) AddWords(common_, {"--cap-add", fmt::format("CAP_{}", capability)});  // for apt-get
    }
  }
  AddWords(common_, {"--proc", "/proc"});
  for (const Path& path : options.hidden) Hide(std::filesystem::canonical(path));
  Hide(options.work);
  TryOut();
}

void Enclosure::ShowSystem() {
  AddWords(common_, {"--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--dev", "/dev"});
  const Settings& settings = options_.settings;
  Words shown = SplitList("/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /sys /run/systemd/resolve /var/lib/dpkg", " ");
  for (const auto& [runtime, program] : settings.node) shown.push_back(program);
  AddWords(shown, {settings.before_job, settings.after_job});
  for (const std::string& path : shown) {
    if (!path.empty()) AddWords(common_, {"--ro-bind-try", path, path});
  }
  for (const Path& path : PrivateEntries("/etc")) Hide(path);
  for (const std::string& mount : settings.sandbox_mounts) {
    const bool writable = mount.ends_with(":rw");
    const std::string path = mount.substr(0, writable || mount.ends_with(":ro") ? mount.size() - 3 : mount.size());
    AddWords(common_, {writable ? "--bind" : "--ro-bind", path, path});
  }
}

void Enclosure::Hide(const Path& path) {
  std::filesystem::is_directory(path) ? AddWords(common_, {"--tmpfs", path})
                                      : AddWords(common_, {"--ro-bind", "/dev/null", path});
}

void Enclosure::TryOut() const {
  std::string cause = "bubblewrap is not installed";
  if (!FindProgram("bwrap", Getenv("PATH")).empty()) {
    Launch trial{common_, OwnEnvironment(), "/"};
    trial.words.emplace_back("/bin/true");
    cause.clear();
    if (RunProcess(trial, {[&](std::string_view bytes) { cause += bytes; }}).ok()) return;
  }
  if (options_.sandbox) throw Error(Error::kSystem, "--sandbox cannot work here: {}", Trim(cause));
  throw Error(Error::kSystem,
              "cannot hide {} from jobs ({}): run them in a `weft runner` of another user, or pass --trust-jobs to let "
              "them read it",
              options_.hidden[0].string(), Trim(cause));
}

std::vector<std::string> Enclosure::Prefix(SlotSetup& setup, const std::vector<std::string>& gpus) {
  std::string& tools = setup.settings.tool_cache;
  const bool shared_tools = !options_.sandbox || !tools.empty();
  if (tools.empty()) tools = (shared_tools ? options_.work : Path(setup.folder)) / "tools";
  if (common_.empty()) return {};
  setup.enclosure = options_.sandbox ? SlotSetup::kSandbox : SlotSetup::kHiding;
  Words words = common_;
  MakeFolders(setup.folder);
  if (options_.sandbox) {
    // Beside the slot's folder, where no job can have left a link. It comes first, since the rest may lie within it.
    const Path temporary = setup.folder + "-tmp";
    MakeFolders(temporary);
    words.insert(words.begin() + 1, {"--bind", temporary, "/tmp"});
    if (!devices_.contains(gpus)) devices_.emplace(gpus, GpuDevices(setup.gpu_vendor, gpus));
    for (const Path& device : devices_[gpus]) AddWords(words, {"--dev-bind-try", device, device});
  }
  AddWords(words, {"--bind", setup.folder, setup.folder});
  if (shared_tools) {
    MakeFolders(tools);
    AddWords(words, {options_.sandbox ? "--ro-bind" : "--bind", tools, tools});
  }
  return words;
}

}  // namespace weft::runner
