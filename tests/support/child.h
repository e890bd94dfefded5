#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "support/scratch.h"

namespace weft::testing {

struct Command {
  std::vector<std::string> words;
  Path folder;
  std::map<std::string, std::string> environment;  ///< Added to this process's, less its WEFT_ and GIT_ variables.
  std::string input;
};

struct Finished {
  int status = 0;  ///< 128 + N after signal N.
  std::string out;
  std::string err;
};

/// A process that never outlives its test, even one that crashes.
class Child {
 public:
  explicit Child(const Command& command);
  Child(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  std::string out() const { return ReadFile(files_ / "out"); }
  std::string err() const { return ReadFile(files_ / "err"); }

  void Signal(int signal) const;
  Finished Wait();

 private:
  Scratch files_;
  pid_t pid_ = 0;
};

Finished Execute(const Command& command);

/// Runs a bash script that has to succeed, and returns its output trimmed.
std::string Shell(const Path& folder, const std::string& script);

/// Waits until `condition` holds. False if it still does not after half a minute.
bool Eventually(const std::function<bool()>& condition);

}  // namespace weft::testing
