#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/engine/artifacts.h"
#include "weft/engine/audit.h"
#include "weft/engine/caches.h"
#include "weft/engine/keys.h"
#include "weft/engine/settings.h"
#include "weft/engine/sources.h"
#include "weft/engine/tallies.h"
#include "weft/engine/tokens.h"
#include "weft/engine/variables.h"
#include "weft/net/channel.h"
#include "weft/protocol/messages.h"
#include "weft/scheduler/events.h"
#include "weft/store/copy.h"
#include "weft/store/store.h"

namespace weft::engine {

struct Options {
  Path data;
  Settings settings;
  VariableSet variables;

  /// For a process that is no daemon. No runner will join later, so a job that none can take is skipped. Its runs end
  /// with it, and it leaves a daemon's unfinished runs alone.
  bool standalone = false;

  /// Whether to apply the settings' retention. Not where the folder may belong to a daemon with other settings.
  bool sweeps = true;

  /// For reading results. A backup stays one.
  bool only_reads = false;
};

/// Something that happened in a repository, for which a workflow of one of its commits runs.
struct Cause {
  git::Revision revision;  ///< Of `github.sha` and `github.ref`. The mirror has it.
  expr::Object payload;    ///< It goes over what is made from the commit.

  /// For a pull request, under whose head the run is recorded. `base_sha` is set if `revision` is a test merge.
  std::optional<std::string> head_sha, head_branch, base_branch, base_sha;
};

struct Submission {
  std::string text;
  std::string path = "workflow.yml";  ///< The workflow's file name.
  std::string repo;
  std::string ref;  ///< Empty: the default branch.
  std::string sha;  ///< If set, the commit to run. `ref` then counts only if that is where it points.
  std::string event = "push";
  expr::Object inputs;
  model::Selection selection;
  std::string actor;
  std::string idempotency_key;
  scheduler::Clearance clearance;  ///< What it has if it is ad hoc, or its commit is on no branch or tag.

  /// In place of `ref`: a commit that the mirror has, such as a checkout's snapshot; and whether that holds uncommitted
  /// edits.
  std::optional<git::Revision> snapshot;
  bool edited = false;

  /// In place of `ref`. The run then has just the clearance given.
  std::optional<Cause> cause;
};

/// Copies what a daemon needs to start from: see store::CopyData. It makes a backup, and restores one.
store::CopySummary CopyDataFolder(const Path& from, const Path& to);

class Dispatcher;
class Janitor;
class RunnerLinks;

/// Carries out what the scheduler decides, on the store, the mirrors and the runners. Nothing leaves it before its
/// cause is on disk, so the process may end at any moment without a shutdown.
class Engine {
 public:
  /// Opens the data folder, puts the settings' limits in force and takes up the unfinished runs.
  /// REQUIRES: the loop is not running yet.
  Engine(net::Loop& loop, Options options);
  ~Engine();

  /// These wait for the loop and the disk, so they are for any thread but the loop's.
  model::RunId Submit(const Submission& submission);
  model::RunId RecordRefusal(const Submission& submission,
                             const std::string& reason);  ///< As a failed run. REQUIRES: a cause.
  void Cancel(model::RunId run, bool force);
  void CancelJob(model::JobId job, bool force);
  void Rerun(scheduler::Rerun rerun);
  std::vector<model::Runner> Runners();
  Tallies Tallied();
  void Drain(const std::string& runner, bool drained);

  /// For elastic pools. A survey first gives the scheduler each pool's news.
  struct Survey {
    std::vector<model::Runner> runners;
    std::vector<scheduler::Shortage> shortages;
  };
  Survey SurveyFleet(const std::map<std::string, std::string>& news);
  bool RetireIfIdle(const std::string& runner);  ///< If so, it gets no more jobs.
  void WriteOff(const std::string& runner);      ///< Its jobs are lost, and it is forgotten.

  /// For runs and jobs that ran elsewhere. Returns the first id of each.
  std::pair<model::RunId, model::JobId> ReserveIds(int64_t runs, int64_t jobs);

  /// Whoever is using the token is cut off, and its runners' jobs fail.
  model::Token Revoke(const std::string& token);

  /// Fills in the `reason` of each queued job, and returns when each is expected to end.
  std::vector<std::optional<Time>> Explain(std::vector<model::Job>& jobs);

  /// For any thread.
  std::optional<Time> ExpectedEnd(const model::Run& run);
  scheduler::SavedRun Load(model::RunId run);

  /// What it takes to run a job again elsewhere: no secrets, and a token that reads what the job could for a day.
  protocol::Assignment Reproduction(model::JobId job, bool trusted);

  /// These are for the loop's thread. The listener hears of each change to a run or its jobs once it is on disk.
  void AcceptRunner(std::unique_ptr<net::Channel> channel, CallerPtr caller, std::string address);
  void OnChange(std::function<void(model::RunId run, bool completed)> listener);

  /// Jobs' actions are to trust this certificate, in PEM. REQUIRES: the loop is not running yet.
  void Vouch(std::string certificate);

  /// These are thread-safe.
  const Options& options() const { return options_; }
  const Settings& settings() const { return options_.settings; }
  store::Store& store() { return store_; }
  const Keys& keys() const { return keys_; }
  Tokens& tokens() { return tokens_; }
  Audit& audit() { return audit_; }
  Sources& sources() { return sources_; }
  Variables& variables() { return variables_; }
  Artifacts& artifacts() { return artifacts_; }
  Caches& caches() { return caches_; }

 private:
  const Options options_;
  store::Store store_;
  const Keys keys_;
  Tokens tokens_;
  Audit audit_;
  Sources sources_;
  Variables variables_;
  Artifacts artifacts_;
  Caches caches_;
  std::unique_ptr<Dispatcher> dispatcher_;
  std::unique_ptr<RunnerLinks> links_;
  std::mutex rerun_mutex_;
  std::unique_ptr<Janitor> janitor_;
};

}  // namespace weft::engine
