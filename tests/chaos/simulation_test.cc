// Random workflows under random crashes, cuts and leaps of the clock, with the promises checked after each event.
#include <algorithm>

#include <gtest/gtest.h>

#include "chaos/cluster.h"
#include "chaos/workflows.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"

namespace weft::scheduler {
namespace {

class Simulation {
 public:
  explicit Simulation(unsigned seed) : dice_(seed) {
    world_.hold_calls = true;
    if (dice_.OneIn(4)) world_.history = {{"ci.yml/j1[n=1]", R"(["cpu"])", Duration(5000)}};
    world_.called["./leaf.yml"] = RandomWorkflow(dice_, "");
    world_.called["./middle.yml"] = RandomWorkflow(dice_, "./leaf.yml");
    if (!dice_.OneIn(3)) world_.policy = RandomPolicy(dice_);
    rules_ = workflow::ReadPolicy("weft.yml", world_.policy).jobs;
    world_.AddHost("a", {"cpu"}, 2, {{}, 2});
    world_.AddHost("b", {"cpu", "gpu"}, 1 + static_cast<int>(dice_.Below(3)), {{"0", "1"}, 2});
    world_.Submit(RandomWorkflow(dice_, "./middle.yml"));
  }

  void Run() {
    const size_t calm = 4 + dice_.Below(20);
    for (int step = 0; step < 200 && !::testing::Test::HasFailure(); ++step) {
      dice_.OneIn(calm) || !MakeProgress() ? Upset() : void();
      CheckPromises();
    }
    while (!::testing::Test::HasFailure() && MakeProgress()) CheckPromises();
    CheckTheEnd();
  }

 private:
  Cluster::Host& AnyHost() { return world_.hosts.at(dice_.Pick({"a", "b"})); }

  template <typename Map>
  auto& AnyOf(Map& map) {
    return *std::next(map.begin(), static_cast<int>(dice_.Below(map.size())));
  }

  // Does one of the things that are due, if any is.
  bool MakeProgress() {
    constexpr size_t kKinds = 12;
    const size_t first = dice_.Below(kKinds), stride = dice_.OneIn(2) ? 5 : 7;
    for (size_t tried = 0; tried < kKinds; ++tried) {
      const size_t kind = (first + tried * stride) % kKinds;
      Cluster::Host& host = world_.hosts.at(kind % 2 == 0 ? "a" : "b");
      const bool done = kind == 0   ? world_.Commit()
                        : kind == 1 ? AnswerACall()
                        : kind < 4  ? world_.Dial(host)
                        : kind < 6  ? world_.DeliverUp(host)
                        : kind < 8  ? world_.DeliverDown(host)
                        : kind < 10 ? world_.DaemonNoticesCut(host)
                                    : WorkOnAJob(host);
      if (done) return true;
    }
    return false;
  }

  bool AnswerACall() {
    if (world_.fetching.empty()) return false;
    const Fetch request = world_.fetching.back();
    world_.fetching.pop_back();
    world_.Answer(request);
    return true;
  }

  bool WorkOnAJob(Cluster::Host& host) {
    if (host.running.empty()) return false;
    const auto [job, told_to_stop] = AnyOf(host.running);
    const Conclusion conclusion = told_to_stop && !dice_.OneIn(4) ? Conclusion::kCancelled
                                  : dice_.OneIn(5)                ? Conclusion::kFailure
                                                                  : Conclusion::kSuccess;
    dice_.OneIn(2) ? world_.Log(host, job) : world_.End(host, job, conclusion);
    return true;
  }

  void Upset() {
    const size_t kind = world_.runs.empty() ? 0 : dice_.Below(14);
    const auto some_time = std::chrono::seconds(static_cast<int>(dice_.Below(400)) - 50);
    if (kind < 3 && world_.runs.size() < 4) world_.Submit(RandomWorkflow(dice_, "./middle.yml"));
    if (kind == 3) world_.Handle(CancelRun{AnyOf(world_.runs).first, "asked"});
    if (kind == 4 || kind == 5) RerunSomething();
    if (kind == 6) world_.CrashDaemon();
    if (kind == 7) world_.CrashRunner(AnyHost());
    if (kind == 8 || kind == 9) Cluster::Cut(AnyHost());
    if (kind == 10) AnyHost().outbox->Spool();
    if (kind == 11) world_.Pass(some_time);
    if (kind == 12) LeapForward();
    if (kind == 13) CancelAJob();
  }

  void CancelAJob() {
    const model::JobRecord& record = AnyOf(world_.jobs).second;
    if (!record.call) world_.Handle(CancelJob{record.job.id});
  }

  void LeapForward() {
    const std::optional<Time> deadline = world_.scheduler().NextDeadline();
    const auto leap = std::chrono::hours(1 + dice_.Below(100));
    world_.now += leap;
    const size_t started = world_.assigned.size();
    world_.Handle(ClockLeapt{leap});
    if (world_.assigned.size() > started) return;  // by ageing, and with a deadline of its own
    EXPECT_EQ(world_.scheduler().NextDeadline(), deadline ? std::optional(*deadline + leap) : std::nullopt);
  }

  void RerunSomething() {
    const model::Job& job = AnyOf(world_.jobs).second.job;
    try {
      world_.RunAgain(dice_.OneIn(2) ? Rerun{job.run_id, false, job.id} : Rerun{job.run_id, dice_.OneIn(2)});
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), Error::kConflict);
    }
  }

  void CheckPromises() {
    CheckRecords();
    CheckLimits();
    CheckResources();
    for (const auto& [id, record] : world_.runs) {
      EXPECT_GE(world_.scheduler().ExpectedEndOfRun(id, world_.now).value_or(Time::max()), record.run.created_at);
    }
    for (const auto& [id, count] : world_.starts) EXPECT_EQ(count, 1) << "job " << id << " started twice";
    for (const auto& [id, record] : world_.stored_jobs) {
      if (record.call || !record.job.conclusion) continue;
      EXPECT_EQ(verdicts_.emplace(id, *record.job.conclusion).first->second, record.job.conclusion)
          << "job " << id << " changed its result";
    }
    for (const auto& [id, lines] : world_.stored_lines)
      EXPECT_EQ(*lines.rbegin() + 1, lines.size()) << "the log of job " << id << " has a gap";
    for (const auto& [name, host] : world_.hosts) EXPECT_LE(host.running.size(), host.hello.slots);
  }

  void CheckRecords() {
    std::map<model::RunId, model::Counts> counts;
    std::set<std::pair<model::RunId, std::string>> places;
    const std::vector<model::Runner> runners = world_.scheduler().Runners();
    for (const auto& [id, record] : world_.jobs) {
      const model::Job& job = record.job;
      if (record.latest && !record.call) ++counts[job.run_id].For(job);
      EXPECT_TRUE(!record.latest || places.emplace(job.run_id, record.place).second)
          << job.name << " has two latest attempts";
      EXPECT_TRUE(job.conclusion || (record.latest && !world_.runs[job.run_id].run.conclusion))
          << job.name << " is left unfinished";
      if (record.call) continue;
      if (job.status == model::Status::kQueued) CheckWait(job, runners);
      if (job.started_at && record.latest) CheckNeeds(record);
      if (job.started_at && job.waited_for)
        EXPECT_LE(world_.jobs[*job.waited_for].job.completed_at.value(), *job.started_at);
    }
    for (const auto& [id, record] : world_.runs) EXPECT_TRUE(record.run.counts == counts[id]) << "run " << id;
  }

  // Each leg that it needs, or each partner if it has any, had ended before it started.
  void CheckNeeds(const model::JobRecord& record) {
    const Frame& frame = *world_.assigned.at(record.job.id).frames.back().frame;
    const auto pairings = workflow::PolicyOf(rules_, "any.yml", frame.job->id).needs_leg;
    for (const size_t need : frame.job->needs) {
      const std::string node = record.place.substr(0, record.place.size() - 10) + fmt::format("{:05x}", need);
      std::vector<const model::Job*> all, partners;
      for (const auto& [id, other] : world_.jobs) {
        if (!other.latest || other.job.run_id != record.job.run_id || other.place.size() != record.place.size() ||
            !other.place.starts_with(node))
          continue;
        all.push_back(&other.job);
        if (!record.job.matrix.empty() && other.job.matrix == record.job.matrix && pairings.contains(other.job.key))
          partners.push_back(&other.job);
      }
      for (const model::Job* needed : partners.empty() ? all : partners) {
        EXPECT_TRUE(needed->conclusion && needed->completed_at <= record.job.started_at)
            << record.job.name << " ran before " << needed->name;
      }
    }
  }

  void CheckResources() {
    std::map<std::string, std::vector<bool>> users;  // of each GPU, and whether each has it for itself
    for (const auto& [id, record] : world_.jobs) {
      if (record.job.status != model::Status::kInProgress) continue;
      for (const std::string& gpu : record.job.gpus) users[gpu].push_back(world_.assigned.at(id).asked_for_gpus);
    }
    for (const auto& [gpu, exclusive] : users)
      EXPECT_TRUE(exclusive.size() == 1 || std::ranges::count(exclusive, true) == 0) << "GPU " << gpu << " is shared";
  }

  void CheckWait(const model::Job& job, const std::vector<model::Runner>& runners) {
    const std::string why = world_.scheduler().WhyWaiting(job.id);
    EXPECT_NE(why, "") << job.name;
    EXPECT_NE(why, "Waiting for .") << job.name;
    const bool asks_for_more = world_.policy.find("pus") != std::string::npos;
    if (why.find("label") == std::string::npos && !why.starts_with("Waiting behind")) return;
    for (const model::Runner& runner : runners) {
      const bool idle = runner.status == "online" &&
                        (asks_for_more ? runner.busy == 0 && runner.name == "b" : runner.busy < runner.slots);
      // A job that was written off may still be using any GPU.
      const auto known = std::ranges::count_if(world_.jobs, [&](const auto& entry) {
        return entry.second.job.status == model::Status::kInProgress && entry.second.job.runner_name == runner.name;
      });
      if (why.starts_with("Waiting for a GPU") && runner.busy > known) continue;
      EXPECT_FALSE(idle && std::ranges::includes(runner.labels, job.labels))
          << runner.name << " idles while " << job.name << " is ready";
    }
  }

  // max-parallel, and concurrency groups of jobs and of whole runs.
  void CheckLimits() {
    std::map<std::string, int> at_once;
    std::map<std::string, std::set<std::string>> holders;
    for (const auto& [id, record] : world_.jobs) {
      if (record.job.status != model::Status::kInProgress) continue;
      const Frame& root = *world_.assigned.at(id).frames.front().frame;
      const Frame& own = *world_.assigned.at(id).frames.back().frame;
      const std::string node = fmt::format("{} {}", record.job.run_id, record.place.substr(0, record.place.size() - 5));
      EXPECT_LE(++at_once[node], std::max(world_.assigned.at(id).frames.back().plan->max_parallel, 1));
      if (own.job->concurrency != nullptr)
        holders[TextOf(own.job->concurrency->Find("group"))].insert(fmt::format("job {}", id));
      if (const workflow::Node* group = Find(root.workflow->concurrency, "group"))
        holders[group->text()].insert(fmt::format("run {}", record.job.run_id));
    }
    for (const auto& [group, members] : holders) EXPECT_EQ(members.size(), 1) << "in the group " << group;
  }

  void CheckTheEnd() {
    for (const auto& [id, record] : world_.stored_runs)
      EXPECT_TRUE(record.run.conclusion) << "run " << id << " never ends: " << world_.States(id);
    for (const auto& [id, record] : world_.jobs)
      EXPECT_EQ(world_.scheduler().WhyWaiting(id), "") << record.job.name << " of run " << record.job.run_id;
    EXPECT_FALSE(world_.scheduler().NextDeadline());
    for (const model::Runner& runner : world_.scheduler().Runners()) EXPECT_EQ(runner.busy, 0) << runner.name;
    for (const auto& [name, host] : world_.hosts) EXPECT_TRUE(host.outbox->jobs().empty()) << name;
    for (const auto& [id, count] : world_.written_lines) {
      if (!world_.forfeited.contains(id))
        EXPECT_EQ(world_.stored_lines[id].size(), count) << "job " << id << " lost lines";
    }
    // A result is the job's own, or else has a reason.
    for (const auto& [id, record] : world_.stored_jobs) {
      const model::Job& job = record.job;
      if (job.started_at && job.reason.empty()) EXPECT_EQ(job.conclusion, world_.true_results.at(id)) << "job " << id;
      if (job.reason.starts_with("The runner"))
        EXPECT_NE(job.reason.find("'" + job.runner_name.value() + "'"), std::string::npos);
    }
  }

  testing::Dice dice_;
  Cluster world_;
  std::vector<workflow::PolicyRule> rules_;
  std::map<model::JobId, Conclusion> verdicts_;
};

class Simulating : public ::testing::TestWithParam<int> {};
constexpr int kParts = 4;

// SIMULATION_SEEDS asks for more, and SIMULATION_FIRST_SEED for others.
TEST_P(Simulating, KeepsThePromises) {
  const int64_t first = ParseInteger(Getenv("SIMULATION_FIRST_SEED")).value_or(1);
  const int64_t seeds = ParseInteger(Getenv("SIMULATION_SEEDS")).value_or(1000);
  for (int64_t seed = first + GetParam(); seed < first + seeds && !HasFailure(); seed += kParts) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Simulation(seed).Run();
  }
}

INSTANTIATE_TEST_SUITE_P(Part, Simulating, ::testing::Range(0, kParts));

}  // namespace
}  // namespace weft::scheduler
