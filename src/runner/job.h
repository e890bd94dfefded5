#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "runner/command_files.h"
#include "runner/problem_matchers.h"
#include "runner/process.h"
#include "runner/reporter.h"
#include "runner/slot_setup.h"
#include "runner/warm_trees.h"
#include "weft/workflow/action.h"
#include "weft/workflow/workflow.h"

namespace weft::runner {

class Containers;
struct Scope;
struct StepRun;

// What a slot keeps from one job to the next.
struct Slot {
  explicit Slot(SlotSetup given);

  const SlotSetup setup;
  const Environment inherited;
  const mode_t file_mask;
  workflow::WorkflowPtr workflow;  // the last job's, since legs come in runs
  std::string container_engine;    // these two once a job has needed them
  std::string node_version;
};

struct Folders {
  Path root;  // holds the next four, and goes when the job ends
  Path workspace;
  Path temp;
  Path home;        // for a job that may not have the user's, and for containers
  Path benchmarks;  // within `temp`
  Path files;       // scripts and command files
  Path actions;
};

// An action whose files are at hand.
struct LoadedAction {
  std::shared_ptr<const workflow::Action> metadata;
  Path folder;
  model::Origin origin;  // of the repository that holds it
  bool local = false;
};

// A step that the file does not list: an action's pre or post stage, or one of the runner's own.
struct ExtraStep {
  std::shared_ptr<Scope> scope;
  const workflow::Step* step = nullptr;
  std::string name;
  const workflow::Node* condition = nullptr;  // null: always
  bool only_on_success = false;
  std::function<void(StepRun&)> run;
};

// One job, while a slot runs it.
struct Job {
  Job(Slot& owner, protocol::Assignment assigned, Reporter::Send send);
  ~Job();

  // Thread-safe.
  void Stop(const protocol::Stop& stop);

  // An unused name among the job's files.
  Path NewFile(std::string_view extension = "");

  Slot& slot;
  const protocol::Assignment assignment;
  Reporter reporter;
  ProblemMatchers matchers;
  std::atomic<Urge> urge = Urge::kGo;
  std::atomic<bool> failed = false;

  // Set before the first step.
  workflow::WorkflowPtr workflow;
  const workflow::Job* definition = nullptr;
  Folders folders;
  expr::Object contexts;
  expr::Object job_context;  // but for its status
  Environment defaults;      // GITHUB_SHA and the like, which no step can change
  std::string shell;
  std::string working_directory;
  bool confined = false;
  bool debug = false;
  std::unique_ptr<Containers> containers;

  // Background steps share these, under the mutex.
  std::mutex mutex;
  std::string reason;
  std::string stop_reason;
  int file_count = 0;
  std::filesystem::file_time_type checked_out_at =
      std::filesystem::file_time_type::min();  // older files are no results
  std::optional<CommandFiles> spare_files;
  std::vector<ExtraStep> post_steps;
  std::map<std::string, expr::Object> action_states;              // by StepRun::key
  std::map<std::string, std::map<std::string, size_t>> ordinals;  // of steps without an id: by kind, and then by key
  std::vector<std::jthread> pipe_readers;
  WarmTrees warm_trees;

  model::TestResults tests;  // once its steps have ended

  std::mutex actions_mutex;
  std::set<std::string> outdated_runtimes;           // that it has warned of
  std::map<Path, std::string> fetched_repositories;  // their folders and commits
  std::map<std::pair<Path, std::string>, std::shared_ptr<const workflow::Action>> parsed_actions;  // by file and text
};

// Runs the job, clears up after it and reports its end. It does not throw.
void RunJob(Job& job);

}  // namespace weft::runner
