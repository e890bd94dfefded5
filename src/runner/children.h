#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <set>
#include <string>
#include <vector>

#include "weft/base/files.h"
#include "weft/runner/settings.h"

// This process's children. It is a subreaper, so whatever a job leaves behind becomes one, and only children are ever
// signalled here: until a child is reaped, its id cannot come to mean another process. Thread-safe.
namespace weft::runner {

struct Launch {
  std::vector<std::string> words;  // the first is looked for in the PATH of `environment`
  Environment environment;
  Path folder;
  bool unprivileged = false;  // sudo and other set-uid programs give it nothing
};

// Descriptors for a child: pairs of this process's and the number that it gets there. Input is empty.
using Redirections = std::vector<std::pair<int, int>>;

// Starts a child as the leader of a new session. It stays a zombie until Reap.
pid_t Spawn(const Launch& launch, const Redirections& redirections);

// Waits for a child from Spawn, and returns its status as waitpid gives it.
int Reap(pid_t child, rusage* usage = nullptr);

// Reaps the adopted children that have ended, so that a script which waits for one sees it go.
void ReapStrays();

bool HasChildren();

// Kills every descendant but the children from Spawn and theirs, and returns how many there were.
int KillStrays();

// Kills those too. For a process that is about to exit.
void KillAll();

// Empty if there is none.
std::string FindProgram(const std::string& name, const std::string& search_path);

}  // namespace weft::runner
