#include "runner/enclosure.h"

#include <sys/stat.h>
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

void Hide(const Path& path, std::vector<std::string>& words) {
  if (!std::filesystem::exists(path)) return;
  const Path real = std::filesystem::canonical(path);
  std::filesystem::is_directory(real) ? AddWords(words, {"--tmpfs", real})
                                      : AddWords(words, {"--ro-bind", "/dev/null", real});
}

// Root keeps what apt-get needs, and loses the kernel's settings and the disks.
void ShowAll(std::vector<std::string>& words) {
  AddWords(words, {"--dev-bind", "/", "/"});
  if (geteuid() != 0) return;
  for (const char* capability : {"CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID", "SETUID"})
    AddWords(words, {"--cap-add", fmt::format("CAP_{}", capability)});
  AddWords(words, {"--ro-bind-try", "/sys", "/sys"});
  for (const auto& device : std::filesystem::recursive_directory_iterator(
           "/dev", std::filesystem::directory_options::skip_permission_denied)) {
    if (std::error_code gone; std::filesystem::is_block_file(device.symlink_status(gone))) Hide(device, words);
  }
}

}  // namespace

Enclosure::Enclosure(const Options& options) : options_(options) {
  for (const Path& path : options.hidden) hidden_.push_back(std::filesystem::weakly_canonical(path));
  hidden_.insert(hidden_.end(), options.settings.hide.begin(), options.settings.hide.end());
  if (options.sandbox || !hidden_.empty()) TryOut();
}

// Made afresh each time, since files come and go.
std::vector<std::string> Enclosure::CommonWords() const {
  // As process 1 the slot takes all else with it when it ends, and no other process offers a way out through /proc.
  Words words = {"bwrap", "--unshare-pid", "--as-pid-1", "--cap-drop", "ALL"};
  options_.sandbox ? ShowSystem(words) : ShowAll(words);
  AddWords(words, {"--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys"});
  for (const Path& path : hidden_) Hide(path, words);
  Hide(options_.work, words);
  return words;
}

std::vector<ino_t> Enclosure::HiddenInodes() const {
  std::vector<ino_t> inodes;
  for (const Path& path : hidden_) {
    struct stat status {};
    inodes.push_back(stat(path.c_str(), &status) == 0 ? status.st_ino : 0);
  }
  return inodes;
}

void Enclosure::ShowSystem(Words& words) const {
  AddWords(words, {"--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--dev", "/dev"});
  const Settings& settings = options_.settings;
  Words shown = SplitList("/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /sys /run/systemd/resolve /var/lib/dpkg", " ");
  for (const auto& [runtime, program] : settings.node) shown.push_back(program);
  AddWords(shown, {settings.before_job, settings.after_job});
  for (const std::string& path : shown) {
    if (!path.empty()) AddWords(words, {"--ro-bind-try", path, path});
  }
  for (const Path& path : PrivateEntries("/etc")) Hide(path, words);
  for (const std::string& mount : settings.sandbox_mounts) {
    const bool writable = mount.ends_with(":rw");
    const std::string path = mount.substr(0, writable || mount.ends_with(":ro") ? mount.size() - 3 : mount.size());
    AddWords(words, {writable ? "--bind" : "--ro-bind", path, path});
  }
}

void Enclosure::TryOut() const {
  std::string cause = "bubblewrap is not installed";
  if (!FindProgram("bwrap", Getenv("PATH")).empty()) {
    Launch trial{CommonWords(), OwnEnvironment(), "/"};
    trial.words.emplace_back("/bin/true");
    cause.clear();
    if (RunProcess(trial, {[&](std::string_view bytes) { cause += bytes; }}).ok()) return;
  }
  if (options_.sandbox) throw Error(Error::kSystem, "--sandbox cannot work here: {}", Trim(cause));
  throw Error(Error::kSystem,
              "cannot hide {} from jobs ({}): run them in a `weft runner` of another user, or pass --trust-jobs to let "
              "them read it",
              hidden_[0].string(), Trim(cause));
}

std::vector<std::string> Enclosure::Prefix(SlotSetup& setup, const std::vector<std::string>& gpus) {
  std::string& tools = setup.settings.tool_cache;
  const bool shared_tools = !options_.sandbox || !tools.empty();
  if (tools.empty()) tools = (shared_tools ? options_.work : Path(setup.folder)) / "tools";
  if (!options_.sandbox && hidden_.empty()) return {};
  setup.enclosure = options_.sandbox ? SlotSetup::kSandbox : SlotSetup::kHiding;
  Words words = CommonWords();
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
