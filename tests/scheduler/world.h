#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "weft/scheduler/scheduler.h"

namespace weft::scheduler {

using model::Conclusion;

/// As the store does.
void Apply(JobChange& change, std::map<model::JobId, model::JobRecord>& records);

/// All that stands around the scheduler, in memory: a clock, a store and runners that do as they are told.
class World {
 public:
  struct Machine {
    RunnerJoined hello;
    bool online = false;
    std::set<model::JobId> jobs;
  };

  explicit World(Options options = {}) : options_(options), scheduler_(std::make_unique<Scheduler>(options)) {}

  virtual ~World() = default;

  /// `text` is a workflow without its `on`.
  model::RunId Submit(const std::string& text, const model::Selection& selection = {});
  void Handle(Event event);
  void Join(const std::string& name, std::vector<std::string> labels, int slots, model::Hardware hardware = {});
  void Rejoin(const std::string& name);
  void Leave(const std::string& name);
  void Finish(model::JobId id, Conclusion conclusion, const expr::Object& outputs = {});
  void Finish(const std::string& name, Conclusion conclusion = Conclusion::kSuccess, const expr::Object& outputs = {});
  void Pass(Duration time);
  void RunAgain(Rerun rerun);

  /// Starts a new scheduler from the records. The runners are offline until they rejoin.
  void Restart();

  /// The newest shown job of that name.
  const model::Job& Job(const std::string& name) const;

  /// "NAME=STATE" for each shown job, in file order.
  std::string States(model::RunId run = 1) const;

  Scheduler& scheduler() const { return *scheduler_; }

  /// These three hold for the runs that are submitted from now on.
  std::string repo;
  std::string policy;
  std::vector<model::Sample> history;

  std::map<std::string, std::string> called;  ///< Workflows by path, each without its `on`.
  std::map<model::RunId, RunRecord> runs;
  std::map<model::JobId, model::JobRecord> jobs;
  std::map<std::string, Machine> machines;
  std::map<model::JobId, Assign> assigned;
  std::map<model::JobId, int> starts;
  std::map<model::JobId, Stop> stops;

  /// Calls that have not been answered yet. They wait here only if `hold_calls` is set.
  std::vector<Fetch> fetching;
  bool hold_calls = false;
  void Answer(const Fetch& request);

  Time now = Time(std::chrono::hours(1));

 protected:
  /// Carries out the assignments and stops. Here that happens at once.
  virtual void Deliver(const Effects& effects);

 private:
  SavedRun Load(model::RunId id);

  Options options_;
  std::unique_ptr<Scheduler> scheduler_;
  std::map<model::RunId, RunSpec> specs_;
  std::map<std::string, workflow::WorkflowPtr> loaded_;
};

}  // namespace weft::scheduler
