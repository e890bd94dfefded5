#include "runner/children.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "weft/base/error.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

std::mutex children_mutex;
std::set<pid_t> spawned_children;

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = const_cast<char*>(strings[i].c_str());
  return pointers;
}

// Returns errno's value.
int SpawnHere(const std::string& program, const Launch& launch, const Redirections& redirections, pid_t& child) {
  std::vector<std::string> variables;
  variables.reserve(launch.environment.size());
  for (const auto& [name, value] : launch.environment) variables.emplace_back(name).append("=").append(value);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [from, to] : redirections) posix_spawn_file_actions_adddup2(&actions, from, to);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!launch.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, launch.folder.c_str());
  // What a shell or nohup made this process ignore or block must not carry over.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawn(&child, program.c_str(), &actions, &attributes, Pointers(launch.words).data(),
                                Pointers(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

Error SpawnError(int error, const std::string& program, const Launch& launch) {
  if (error == E2BIG) {
    const auto largest =
        std::ranges::max_element(launch.environment, {}, [](const auto& entry) { return entry.second.size(); });
    return {Error::kTooLarge, "cannot start {}: its environment is larger than Linux allows; {} alone takes {}",
            program, largest->first, FormatBytes(static_cast<int64_t>(largest->second.size()))};
  }
  if (!launch.folder.empty() && !std::filesystem::is_directory(launch.folder)) {
    return {Error::kNotFound, "the working directory {} does not exist", launch.folder.string()};
  }
  errno = error;
  return ErrnoError("cannot start " + program);
}

std::vector<pid_t> ListChildren() {
  std::vector<pid_t> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = ParseInteger(entry.path().filename().native());
    siginfo_t info{};
    // The kernel answers this for a child of this process alone.
    if (pid && waitid(P_PID, *pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
      children.push_back(static_cast<pid_t>(*pid));
  }
  return children;
}

}  // namespace

std::string FindProgram(const std::string& name, const std::string& search_path) {
  if (name.find('/') != std::string::npos) return name;
  for (std::string& candidate : SplitList(search_path, ":")) {
    candidate.append("/").append(name);
    struct stat status {};
    if (stat(candidate.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(candidate.c_str(), X_OK) == 0)
      return candidate;
  }
  return "";
}

pid_t Spawn(const Launch& launch, const Redirections& redirections) {
  const auto search_path = launch.environment.find("PATH");
  const std::string program =
      FindProgram(launch.words.at(0), search_path != launch.environment.end() ? search_path->second : "");
  if (program.empty()) throw Error(Error::kNotFound, "'{}' is not installed here, or not in the PATH", launch.words[0]);
  const std::lock_guard lock(children_mutex);
  pid_t child = 0;
  int error = 0;
  if (launch.unprivileged) {
    // The flag can never be cleared, but it belongs to one thread.
    std::thread([&] {
      error = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 ? SpawnHere(program, launch, redirections, child) : errno;
    }).join();
  } else {
    error = SpawnHere(program, launch, redirections, child);
  }
  if (error != 0) throw SpawnError(error, program, launch);
  spawned_children.insert(child);
  return child;
}

int Reap(pid_t child, rusage* usage) {
  siginfo_t info{};
  TEMP_FAILURE_RETRY(waitid(P_PID, child, &info, WEXITED | WNOWAIT));
  const std::lock_guard lock(children_mutex);
  int status = 0;
  wait4(child, &status, 0, usage);
  spawned_children.erase(child);
  return status;
}

void ReapStrays() {
  const std::lock_guard lock(children_mutex);
  siginfo_t info{};
  if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0) return;
  for (const pid_t child : ListChildren()) {
    if (!spawned_children.contains(child)) waitpid(child, nullptr, WNOHANG);
  }
}

bool HasChildren() {
  siginfo_t info{};
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

int KillStrays() {
  constexpr auto kLongestDeath = std::chrono::seconds(10);  // a process can be stuck in a driver
  const auto deadline = std::chrono::steady_clock::now() + kLongestDeath;
  std::set<pid_t> killed;
  // Each death hands the next generation to this process.
  for (bool any = HasChildren(); any && std::chrono::steady_clock::now() < deadline;) {
    if (!killed.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const std::lock_guard lock(children_mutex);
    any = false;
    for (const pid_t child : ListChildren()) {
      if (spawned_children.contains(child)) continue;
      const bool ended = waitpid(child, nullptr, WNOHANG) == child;
      const bool hit = !ended && kill(child, SIGKILL) == 0;  // one that sudo started is out of reach
      if (hit) killed.insert(child);
      any = any || ended || hit;
    }
  }
  return static_cast<int>(killed.size());
}

void KillAll() {
  std::unique_lock lock(children_mutex);
  spawned_children.clear();
  lock.unlock();
  KillStrays();
}

}  // namespace weft::runner
