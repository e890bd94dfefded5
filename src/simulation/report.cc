#include "weft/simulation/simulation.h"

namespace weft::simulation {
namespace {

std::string OutcomeText(const std::string& title, const Outcome& outcome, const Display& display) {
  Table table({{"Pool", Table::kShrinks},
               {"Slots", Table::kRight},
               {"Jobs", Table::kRight},
               {"Use", Table::kRight},
               {"Waiting", Table::kRight},
               {"Longest wait", Table::kRight},
               {"First result", Table::kRight}});
  for (const PoolUse& pool : outcome.pools) {
    table.Add({fmt::format("{}", fmt::join(pool.labels, ", ")), std::to_string(pool.slots), std::to_string(pool.jobs),
               fmt::format("{:.0f}%", 100 * pool.use), FormatDuration(pool.waiting_ms),
               FormatDuration(pool.longest_wait_ms),
               pool.first_result_ms ? FormatDuration(*pool.first_result_ms) : "-"});
  }
  return fmt::format("{}\n{}", display.Paint(Colour::kBold, title), table.ToText(display));
}

}  // namespace

std::string ReportText(const Report& report, const Display& display) {
  const Duration before = report.baseline.wall_ms;
  const std::string recorded =
      report.recorded_wall_ms ? fmt::format(" (the run itself took {})", FormatDuration(*report.recorded_wall_ms)) : "";
  std::string text =
      OutcomeText(fmt::format("As it is: wall time {}{}", FormatDuration(before), recorded), report.baseline, display);
  if (report.guessed_slots) {
    text += display.Paint(
                Colour::kYellow,
                "These slots are a guess: the most jobs that ran at once. If machines start on demand, give --slots.") +
            "\n";
  }
  if (!report.what_if) return text;
  const Duration after = report.what_if->wall_ms;
  const std::string change = after == before ? "the same"
                                             : fmt::format("{} {}", FormatDuration(std::chrono::abs(after - before)),
                                                           after < before ? "sooner" : "later");
  return text + "\n" +
         OutcomeText(fmt::format("With the changes: wall time {}, {}", FormatDuration(after), change), *report.what_if,
                     display);
}

}  // namespace weft::simulation
