// The scheduler alone: how many events it takes in a second, and how near its order comes to the best possible.
#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

#include "weft/matrix/plan.h"
#include "weft/simulation/simulation.h"

namespace weft {
namespace {

void Row(const std::string& what, const std::string& figure) { fmt::print("{:56} {}\n", what, figure); }

std::string Numbers(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return fmt::format("[{}]", fmt::join(numbers, ", "));
}

// Each event is a job's end, which starts another. The queue is topped up between rounds, and that is not timed.
double EventsPerSecond(int queued) {
  constexpr int kRunners = 1000, kLabelSets = 50, kRunSize = 250, kEvents = 200'000;
  const auto workflow =
      matrix::LoadWorkflow("ci.yml", fmt::format("on: push\njobs: {{j: {{runs-on: [linux, 'pool-${{{{ matrix.pool "
                                                 "}}}}'], strategy: {{matrix: {{pool: {}, n: {}}}}}}}}}",
                                                 Numbers(kLabelSets), Numbers(kRunSize / kLabelSets)));
  scheduler::Scheduler machine({});
  Time now;
  std::deque<std::pair<std::string, model::JobId>> running;
  const auto handle = [&](scheduler::Event event) {
    scheduler::Effects effects = machine.Handle(std::move(event), now += Duration(1));
    for (scheduler::Assign& assign : effects.assignments) running.emplace_back(std::move(assign.runner), assign.job);
  };
  model::RunId runs = 0;
  const auto submit = [&] {
    ++runs;
    handle(scheduler::Submitted{{.id = runs, .path = "ci.yml"},
                                {.root = {workflow, {.repo = fmt::format("team/{}", runs % 4)}}}});
  };
  for (int i = 0; i < kRunners; ++i)
    handle(scheduler::RunnerJoined{
        fmt::format("runner-{}", i), "session", {"linux", fmt::format("pool-{}", i % kLabelSets)}});
  while (runs * kRunSize < queued + kRunners) submit();
  std::chrono::duration<double> spent{};
  for (int done = 0; done < kEvents; done += kRunSize) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kRunSize; ++i, running.pop_front())
      handle(scheduler::JobFinished{.runner = running.front().first, .job = running.front().second, .at = now});
    spent += std::chrono::steady_clock::now() - start;
    submit();
  }
  return kEvents / spent.count();
}

double MedianEventsPerSecond(int queued) {
  std::vector<double> rates(5);
  std::ranges::generate(rates, [&] { return EventsPerSecond(queued); });
  std::ranges::sort(rates);
  return rates[2];
}

// No order beats the longest chain. Nor can a stage end before its slots have each waited for a leg to reach them,
// done all its work, and seen a leg through the rest.
double LowerBound(const std::vector<std::vector<double>>& times, const std::vector<int>& slots) {
  double bound = 0;
  for (size_t stage = 0; stage < slots.size(); ++stage) {
    std::vector<double> heads, tails;
    double work = 0;
    for (const std::vector<double>& leg : times) {
      heads.push_back(std::accumulate(leg.begin(), leg.begin() + stage, 0.0));
      tails.push_back(std::accumulate(leg.begin() + stage + 1, leg.end(), 0.0));
      work += leg[stage];
      bound = std::max(bound, heads.back() + leg[stage] + tails.back());
    }
    const int used = std::min<int>(slots[stage], times.size());
    for (std::vector<double>* ends : {&heads, &tails}) {
      std::ranges::sort(*ends);
      work += std::accumulate(ends->begin(), ends->begin() + used, 0.0);
    }
    bound = std::max(bound, work / used);
  }
  return bound;
}

// Two or three stages of 8 to 64 legs, each on 2 to 8 slots of its own. A stage takes 1 to 30 minutes, and a leg
// from half to one and a half times that.
double ExcessOverBound(std::mt19937& random) {
  const auto between = [&](int least, int most) { return least + static_cast<int>(random() % (most - least + 1)); };
  const int legs = between(8, 64), stages = between(2, 3);
  std::string text = "on: push\njobs:\n";
  std::map<std::string, Duration> by_name;
  std::vector<std::vector<double>> times(legs);
  std::vector<int> slots;
  simulation::WhatIf what_if{.needs_leg = true};
  for (int stage = 0; stage < stages; ++stage) {
    text += fmt::format("  s{0}: {{runs-on: p{0}, needs: [{1}], strategy: {{matrix: {{n: {2}}}}}}}\n", stage,
                        stage > 0 ? fmt::format("s{}", stage - 1) : "", Numbers(legs));
    slots.push_back(what_if.slots[fmt::format("p{}", stage)] = between(2, 8));
    for (int leg = 0, usual = between(60, 1800); leg < legs; ++leg) {
      times[leg].push_back(between(usual / 2, usual * 3 / 2));
      by_name[fmt::format("s{} ({})", stage, leg)] = FromSeconds(times[leg].back());
    }
  }
  const Duration wall =
      Simulate(simulation::RecordFile(matrix::LoadWorkflow("ci.yml", text), "ci.yml", by_name), what_if).wall_ms;
  return std::chrono::duration<double>(wall).count() / LowerBound(times, slots) - 1;
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) {
  for (const int queued : {1000, 100'000})
    weft::Row(fmt::format("scheduler, {} queued, 1,000 runners, 50 label sets", queued),
              fmt::format("{:.0f} events/s", weft::MedianEventsPerSecond(queued)));
  std::mt19937 random(argc > 1 ? std::stoi(argv[1]) : 1);
  std::vector<double> excess(200);
  std::ranges::generate(excess, [&] { return 100 * weft::ExcessOverBound(random); });
  weft::Row("200 random pipelines, over their lower bound",
            fmt::format("{:.1f}% on average, {:.1f}% at worst",
                        std::accumulate(excess.begin(), excess.end(), 0.0) / 200, std::ranges::max(excess)));
}
