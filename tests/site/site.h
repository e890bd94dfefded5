#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "support/child.h"
#include "weft/base/json.h"
#include "weft/net/client.h"

namespace weft::testing {

using Files = std::map<std::string, std::string>;
using Variables = std::map<std::string, std::string>;
using ::testing::HasSubstr;
using ::testing::Not;

/// Writes the files into a repository, making it if need be, and commits everything. Returns the commit's id.
std::string Commit(const Path& repository, const Files& files);

/// "NAME=CONCLUSION" for each job of a list, or "NAME=STATUS" if it has none yet.
std::string States(const Json& jobs);

/// A workflow with the one job `j`, for `self-hosted`, whose steps are those scripts.
std::string Scripts(const std::vector<std::string>& scripts);

bool IsAlive(const std::string& pid);

/// Namespaces of a test's own, for mounts and networks. They need no root.
class Namespaces {
 public:
  /// `kinds` are flags of unshare, and `outer` leads into a user namespace that is to be shared.
  explicit Namespaces(const std::string& kinds, const std::vector<std::string>& outer = {});

  /// The words that run a command inside.
  std::vector<std::string> Prefix() const;
  std::string Run(const std::string& script) const;
  pid_t pid() const { return holder_.pid(); }

 private:
  std::string kinds_;
  Child holder_;
};

Command Behind(const std::vector<std::string>& prefix, Command command);

/// A user's machine: a home folder and a git checkout, both of this test's own.
class Desk : public ::testing::Test {
 protected:
  Desk() { MakeFolders(checkout); }

  Command Weft(std::vector<std::string> arguments, const Variables& more = {}) const;
  Finished Cli(const std::vector<std::string>& arguments) const { return Execute(Weft(arguments)); }

  /// What `weft run` made of a workflow, which is committed as ci.yml with `files`.
  struct Outcome {
    int status = 0;
    Json run;
    std::string states;
    std::string log;
  };
  Outcome RunWorkflow(const std::string& workflow, Files files = {}, const std::vector<std::string>& flags = {}) const;

  /// Expects that every job of it passes, and returns its log.
  std::string Passes(const std::string& workflow, const Files& files = {},
                     const std::vector<std::string>& flags = {}) const;

  /// Scripts for a job and a test to meet at: one waits for the gate that the test opens, and one says it got there.
  std::string WaitAt(const std::string& gate) const;
  std::string Reach(const std::string& mark) const;
  void Open(const std::string& gate) const { scratch.Write("gates/" + gate, ""); }
  bool Reached(const std::string& mark) const;

  Scratch scratch;
  Path checkout = scratch / "project";
  Variables environment = {{"HOME", scratch / "home"}, {"XDG_DATA_HOME", ""}, {"XDG_CACHE_HOME", ""}};
};

/// The same, with a daemon and runners as processes of their own.
class Site : public Desk {
 protected:
  /// A later start takes the same data and port.
  void StartDaemon(const std::string& settings = "", const std::vector<std::string>& flags = {});
  void KillDaemon() { daemon.reset(); }
  Child& AddRunner(const std::string& name, const std::vector<std::string>& flags = {"--slots", "2"},
                   const std::string& token = "");

  /// Commits the workflow as ci.yml to `checkout`, which is registered as o/r.
  void Publish(const std::string& workflow, Files files = {});

  std::string Token(const std::string& role) const;
  std::string NewToken(const std::string& name, const std::string& role, const std::string& repo = "") const;
  void SetSecret(const std::string& name, const std::string& value) const;
  net::Reply Send(net::Call call, const std::string& token) const;
  net::Reply Request(const std::string& method, const std::string& route, const std::string& body = "",
                     net::Fields headers = {}) const;
  Json Get(const std::string& route) const;

  int64_t Submit(const std::string& workflow, const std::string& query = "") const;
  Json Finish(int64_t run) const { return Get(fmt::format("/runs/{}?wait=60", run)); }
  Json Jobs(int64_t run) const { return Get(fmt::format("/runs/{}/jobs?per_page=1000", run))["jobs"]; }
  std::string Log(int64_t job, const std::string& query = "") const;

  /// Runs a workflow to its end, expects it to pass, and returns its jobs' logs.
  std::string RunToSuccess(const std::string& workflow, const std::string& query = "") const;

  std::string url = "http://127.0.0.1:0";
  std::string pin;
  Path data = scratch / "data";
  std::vector<std::string> daemon_prefix, runner_prefix;  ///< Commands that they are started through.
  std::unique_ptr<Child> daemon;
  std::map<std::string, std::unique_ptr<Child>> runners;
};

}  // namespace weft::testing
