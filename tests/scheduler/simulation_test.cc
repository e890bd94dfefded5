// Random workflows under random events, with the scheduler's promises checked after each.
#include <algorithm>

#include <gtest/gtest.h>

#include "scheduler/world.h"
#include "support/dice.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"

namespace weft::scheduler {
namespace {

std::string RandomGroup(testing::Dice& dice) {
  return fmt::format("concurrency: {{group: {}, {}}}", dice.Pick({"g", "h"}),
                     dice.Pick({"cancel-in-progress: true", "cancel-in-progress: false", "queue: max"}));
}

std::string RandomWorkflow(testing::Dice& dice, const std::string& callee) {
  std::string text = (dice.OneIn(5) ? RandomGroup(dice) : "") + "\njobs:\n";
  for (size_t job = 0, count = 1 + dice.Below(4); job < count; ++job) {
    std::vector<std::string> keys, needs;
    if (!callee.empty() && dice.OneIn(4)) {
      keys.push_back("uses: " + callee);
    } else {
      keys.push_back("runs-on: " + dice.Pick({"cpu", "cpu", "gpu", "[cpu, gpu]"}));
      if (dice.OneIn(5)) keys.push_back(dice.Pick({"continue-on-error: true", "timeout-minutes: 1"}));
    }
    for (size_t earlier = 0; earlier < job; ++earlier) {
      if (dice.OneIn(2)) needs.push_back(fmt::format("j{}", earlier));
    }
    keys.push_back(fmt::format("needs: [{}]", fmt::join(needs, ", ")));
    if (dice.OneIn(3))
      keys.push_back("if: " + dice.Pick({"always()", "failure()", "false", "'!cancelled()'", "fromJSON('')"}));
    if (dice.OneIn(6)) keys.push_back(RandomGroup(dice));
    if (dice.OneIn(2)) {
      keys.push_back(fmt::format("strategy: {{fail-fast: {}, max-parallel: {}, matrix: {{n: {}}}}}", dice.OneIn(2),
                                 1 + dice.Below(3), dice.Pick({"[1, 2]", "[1, 1, 2]", "'${{ vars.absent }}'"})));
    }
    text += fmt::format("  j{}: {{{}}}\n", job, fmt::join(keys, ", "));
  }
  return text;
}

class Simulation {
 public:
  explicit Simulation(unsigned seed) : dice_(seed) {
    world_.hold_calls = true;
    world_.called["./leaf.yml"] = RandomWorkflow(dice_, "");
    world_.called["./middle.yml"] = RandomWorkflow(dice_, "./leaf.yml");
    world_.Join("a", {"cpu"}, 2);
    world_.Join("b", {"cpu", "gpu"}, 1 + static_cast<int>(dice_.Below(2)));
    world_.Submit(RandomWorkflow(dice_, "./middle.yml"));
  }

  void Run() {
    for (int step = 0; step < 60 && !::testing::Test::HasFailure(); ++step) {
      dice_.OneIn(3) ? Upset() : void(MakeProgress());
      CheckPromises();
    }
    for (const char* name : {"a", "b"}) world_.Rejoin(name);
    while (!::testing::Test::HasFailure() && MakeProgress()) CheckPromises();
    for (const auto& [id, record] : world_.runs)
      EXPECT_TRUE(record.run.conclusion) << "run " << id << " never ends: " << world_.States(id);
    EXPECT_FALSE(world_.scheduler().NextDeadline());
  }

 private:
  bool MakeProgress() {
    std::vector<model::JobId> running;
    for (const auto& [name, machine] : world_.machines) {
      if (machine.online) running.insert(running.end(), machine.jobs.begin(), machine.jobs.end());
    }
    if (!world_.fetching.empty() && (running.empty() || dice_.OneIn(2))) {
      const Expand request = world_.fetching.back();
      world_.fetching.pop_back();
      world_.Answer(request);
      return true;
    }
    if (running.empty()) return false;
    const model::JobId job = running[dice_.Below(running.size())];
    const bool obeys = world_.stops.contains(job) && !dice_.OneIn(4);
    const Conclusion conclusion = obeys            ? Conclusion::kCancelled
                                  : dice_.OneIn(5) ? Conclusion::kFailure
                                                   : Conclusion::kSuccess;
    world_.Finish(job, conclusion);
    if (dice_.OneIn(10)) world_.Finish(job, Conclusion::kFailure);  // a repeat must change nothing
    return true;
  }

  void Upset() {
    const std::string name = dice_.Pick({"a", "b"});
    World::Machine& machine = world_.machines[name];
    const model::RunId run = 1 + static_cast<model::RunId>(dice_.Below(world_.runs.size()));
    switch (dice_.Below(10)) {
      case 0:
      case 1:
        if (world_.runs.size() < 4) world_.Submit(RandomWorkflow(dice_, "./middle.yml"));
        return;
      case 2:
        return world_.Handle(CancelRun{run, "asked"});
      case 3:
        return RerunSomething(run);
      case 4:
        return world_.Restart();
      case 5:
        return machine.online ? world_.Leave(name) : world_.Join(name, machine.hello.labels, machine.hello.slots);
      case 6:
        return world_.Pass(std::chrono::seconds(static_cast<int>(dice_.Below(400)) - 50));
      default:
        return world_.Rejoin(name);
    }
  }

  void RerunSomething(model::RunId run) {
    const model::JobRecord& record =
        std::next(world_.jobs.begin(), static_cast<int>(dice_.Below(world_.jobs.size())))->second;
    try {
      world_.RunAgain(dice_.OneIn(2) ? Rerun{record.job.run_id, false, record.job.id} : Rerun{run, dice_.OneIn(2)});
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), Error::kConflict);
    }
  }

  void CheckPromises() {
    std::map<model::RunId, model::Counts> counts;
    std::set<std::pair<model::RunId, std::string>> places;
    for (const auto& [id, record] : world_.jobs) {
      const model::Job& job = record.job;
      if (record.latest && !record.call) ++counts[job.run_id].For(job);
      EXPECT_TRUE(!record.latest || places.emplace(job.run_id, record.place).second)
          << job.name << " has two latest attempts";
      EXPECT_TRUE(job.conclusion || (record.latest && !world_.runs[job.run_id].run.conclusion))
          << job.name << " is left unfinished";
      EXPECT_LE(world_.starts[id], 1) << job.name << " started twice";
      if (record.call) continue;
      if (job.conclusion)
        EXPECT_EQ(verdicts_.emplace(id, *job.conclusion).first->second, job.conclusion)
            << job.name << " changed its result";
      if (job.status == model::Status::kQueued) CheckWait(job);
      if (job.started_at && job.waited_for)
        EXPECT_LE(world_.jobs[*job.waited_for].job.completed_at.value(), *job.started_at);
    }
    for (const auto& [id, record] : world_.runs) EXPECT_EQ(Json(record.run.counts), Json(counts[id]));
    for (const auto& [name, machine] : world_.machines) EXPECT_LE(machine.jobs.size(), machine.hello.slots);
    CheckLimits();
  }

  void CheckWait(const model::Job& job) {
    const std::string why = world_.scheduler().WhyWaiting(job.id);
    EXPECT_NE(why, "") << job.name;
    if (why.find("label") == std::string::npos) return;
    for (const auto& [name, machine] : world_.machines) {
      const bool idle = machine.online && static_cast<int>(machine.jobs.size()) < machine.hello.slots;
      EXPECT_FALSE(idle && std::ranges::includes(machine.hello.labels, job.labels))
          << name << " idles while " << job.name << " is ready";
    }
  }

  // max-parallel, and concurrency groups of jobs and of whole runs.
  void CheckLimits() {
    std::map<std::string, int> at_once;
    std::map<std::string, std::set<std::string>> holders;
    for (const auto& [id, record] : world_.jobs) {
      if (record.job.status != model::Status::kInProgress) continue;
      const Frame& root = world_.assigned.at(id).frames.front();
      const Frame& own = world_.assigned.at(id).frames.back();
      const std::string node = fmt::format("{} {}", record.job.run_id, record.place.substr(0, record.place.size() - 5));
      EXPECT_LE(++at_once[node], (*own.context.values.Find("strategy"))["max-parallel"].ToNumber());
      if (own.job->concurrency != nullptr)
        holders[TextOf(own.job->concurrency->Find("group"))].insert(fmt::format("job {}", id));
      if (const workflow::Node* group = Find(root.workflow->concurrency, "group"))
        holders[group->text()].insert(fmt::format("run {}", record.job.run_id));
    }
    for (const auto& [group, members] : holders) EXPECT_EQ(members.size(), 1) << "in the group " << group;
  }

  testing::Dice dice_;
  World world_;
  std::map<model::JobId, Conclusion> verdicts_;
};

// SIMULATION_SEEDS asks for more, and SIMULATION_FIRST_SEED for others.
TEST(SchedulerSimulation, KeepsItsPromises) {
  const int64_t first = ParseInteger(Getenv("SIMULATION_FIRST_SEED")).value_or(1);
  const int64_t seeds = ParseInteger(Getenv("SIMULATION_SEEDS")).value_or(1000);
  for (int64_t seed = first; seed < first + seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Simulation(seed).Run();
  }
}

}  // namespace
}  // namespace weft::scheduler
