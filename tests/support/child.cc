#include "support/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include <gtest/gtest.h>

#include "weft/base/error.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

std::vector<std::string> EnvironmentOf(const Command& command, const Path& git_config) {
  std::map<std::string, std::string> variables = command.environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (text.starts_with("WEFT_") || text.starts_with("GIT_")) continue;
    variables.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  variables.insert({{"GIT_CONFIG_GLOBAL", git_config},
                    {"GIT_AUTHOR_NAME", "test"},
                    {"GIT_AUTHOR_EMAIL", "test@example.invalid"},
                    {"GIT_COMMITTER_NAME", "test"},
                    {"GIT_COMMITTER_EMAIL", "test@example.invalid"}});
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

}  // namespace

Child::Child(const Command& command) {
  const Descriptor in = OpenFile(files_.Write("in", command.input), O_RDONLY);
  const Descriptor out = OpenFile(files_ / "out", O_WRONLY | O_CREAT | O_APPEND);
  const Descriptor err = OpenFile(files_ / "err", O_WRONLY | O_CREAT | O_APPEND);
  std::vector<std::string> words = command.words;
  // Not /dev/null: under root, a child's `git config --global` would replace the device with a file.
  std::vector<std::string> environment = EnvironmentOf(command, files_ / "gitconfig");
  const std::vector<char*> argv = Pointers(words);
  const std::vector<char*> envp = Pointers(environment);
  pid_ = fork();
  if (pid_ < 0) throw ErrnoError("cannot fork");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setsid();
  dup2(in.get(), STDIN_FILENO);
  dup2(out.get(), STDOUT_FILENO);
  dup2(err.get(), STDERR_FILENO);
  if (command.folder.empty() || chdir(command.folder.c_str()) == 0) execvpe(argv[0], argv.data(), envp.data());
  _exit(127);
}

Child::~Child() {
  Signal(SIGKILL);
  if (pid_ > 0) waitpid(pid_, nullptr, 0);
  // A slot in a sandbox has neither the sanitizers' options nor their folder, so it reports to its runner's stderr.
  const std::string errors = err();
  for (const char* mark : {"Sanitizer", ": runtime error: ", ": Assertion '"}) {
    EXPECT_EQ(errors.find(mark), std::string::npos) << errors;
  }
}

void Child::Signal(int signal) const {
  if (pid_ > 0) kill(pid_, signal);
}

Finished Child::Wait() {
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out(), err()};
}

Finished Execute(const Command& command) { return Child(command).Wait(); }

std::string Shell(const Path& folder, const std::string& script) {
  const Finished result = Execute({.words = {"bash", "-euo", "pipefail", "-c", script}, .folder = folder});
  if (result.status != 0) throw Error(Error::kSystem, "`{}` exited with {}: {}", script, result.status, result.err);
  return std::string(Trim(result.out));
}

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

}  // namespace weft::testing
