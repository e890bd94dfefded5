#include "chaos/workflows.h"

#include <vector>

#include <fmt/format.h>

namespace weft::scheduler {
namespace {

std::string RandomGroup(testing::Dice& dice) {
  return fmt::format("concurrency: {{group: {}, {}}}", dice.Pick({"g", "h"}),
                     dice.Pick({"cancel-in-progress: true", "cancel-in-progress: false", "queue: max"}));
}

}  // namespace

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
    if (!dice.OneIn(3)) {
      keys.push_back(fmt::format("strategy: {{fail-fast: {}, max-parallel: {}, matrix: {{n: {}}}}}", dice.OneIn(2),
                                 1 + dice.Below(3),
                                 dice.Pick({"[1, 2]", "[1, 1, 2]", "[2, 3]", "'${{ vars.absent }}'"})));
    }
    text += fmt::format("  j{}: {{{}}}\n", job, fmt::join(keys, ", "));
  }
  return text;
}

std::string RandomPolicy(testing::Dice& dice) {
  std::string text = "jobs:\n";
  for (int job = 0; job < 4; ++job) {
    std::vector<std::string> pairings;
    for (int earlier = 0; earlier < job; ++earlier) {
      if (!dice.OneIn(3)) pairings.push_back(fmt::format("j{}: [n]", earlier));
    }
    text += fmt::format("  '*/j{}': {{needs-leg: {{{}}}, {}}}\n", job, fmt::join(pairings, ", "),
                        dice.Pick({"", "", "retries: 1", "priority: 1", "gpus: 1", "gpus: 2", "cpus: 1", "cpus: 2"}));
  }
  return text;
}

}  // namespace weft::scheduler
