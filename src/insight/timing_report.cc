#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <span>

#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/insight/timing.h"

namespace weft::insight {
namespace {

constexpr size_t kStepsShown = 5;
constexpr size_t kMostValuesShown = 16;  // of one axis: past this it numbers shards, and their means say little

struct Section {
  std::string title;
  Table table;
};

std::string Bar(Duration part, Duration whole, int cells) {
  constexpr std::array kEighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  if (part <= Duration(0)) return "";
  const int64_t eighths = std::max<int64_t>(part * cells * 8 / whole, 1);
  std::string bar;
  for (int64_t i = 0; i < eighths / 8; ++i) bar += "█";
  return bar + kEighths.at(eighths % 8);
}

int64_t Percent(Duration part, Duration whole) {
  return whole.count() > 0
             ? std::llround(100.0 * static_cast<double>(part.count()) / static_cast<double>(whole.count()))
             : 0;
}

std::string ResultOf(const JobTiming& job) {
  return std::string(job.conclusion ? NameOf(*job.conclusion) : job.start_ms ? "in_progress" : "queued");
}

Section JobSection(const Timing& timing, int bar_cells, std::optional<size_t> most_jobs) {
  std::vector<JobTiming> jobs = timing.jobs;
  std::string title;
  if (most_jobs && jobs.size() > *most_jobs) {
    title = fmt::format("The {} longest of {} jobs", *most_jobs, jobs.size());
    std::ranges::stable_sort(jobs, std::greater(), &JobTiming::duration_ms);
    jobs.resize(*most_jobs);
  }
  Table table({{"Id", Table::kRight},
               {"Job", Table::kShrinks},
               {"Result"},
               {"Queued", Table::kRight},
               {"Ran", Table::kRight},
               {""}});
  const Duration longest = jobs.empty() ? Duration() : std::ranges::max(jobs, {}, &JobTiming::duration_ms).duration_ms;
  const std::set critical(timing.critical_path.begin(), timing.critical_path.end());
  for (const JobTiming& job : jobs) {
    const bool skipped = job.conclusion == model::Conclusion::kSkipped;
    table.Add(
        {{std::to_string(job.id), Colour::kDim},
         job.name,
         {ResultOf(job), ColourOf(job.conclusion)},
         skipped ? "-" : FormatDuration(job.queued_ms),
         job.start_ms ? FormatDuration(job.duration_ms) : "-",
         {Bar(job.duration_ms, longest, bar_cells), critical.contains(job.id) ? Colour::kYellow : Colour::kCyan}});
  }
  return {title, std::move(table)};
}

std::string Totals(const Timing& timing) {
  const auto ran = std::ranges::count_if(timing.jobs, [](const JobTiming& job) { return job.start_ms.has_value(); });
  return fmt::format("Total {} in {}. Wall time {}.", FormatDuration(timing.total_ms), Count(ran, "job"),
                     FormatDuration(timing.wall_ms));
}

Section PathSection(const Timing& timing) {
  Table table({{"Job", Table::kShrinks}, {"Queued", Table::kRight}, {"Ran", Table::kRight}});
  Duration queued{}, ran{};
  for (const model::JobId id : timing.critical_path) {
    const JobTiming& job = *std::ranges::find(timing.jobs, id, &JobTiming::id);
    table.Add({job.name, FormatDuration(job.queued_ms), FormatDuration(job.duration_ms)});
    queued += job.queued_ms;
    ran += job.duration_ms;
  }
  return {fmt::format("Critical path: {} queued and {} running", FormatDuration(queued), FormatDuration(ran)),
          std::move(table)};
}

Section StepSection(const Timing& timing) {
  Table table({{"Job", Table::kShrinks},
               {"Step", Table::kShrinks},
               {"Legs", Table::kRight},
               {"Mean", Table::kRight},
               {"Longest", Table::kRight},
               {"Of total", Table::kRight},
               {"Cores", Table::kRight},
               {"Memory", Table::kRight}});
  for (const StepTiming& step :
       std::span(timing.slowest_steps).first(std::min(kStepsShown, timing.slowest_steps.size()))) {
    table.Add(
        {step.key, step.name, std::to_string(step.count), FormatDuration(step.total_ms / step.count),
         FormatDuration(step.max_ms), fmt::format("{}%", Percent(step.total_ms, timing.total_ms)),
         step.cpu_ms ? fmt::format("{:.1f}", static_cast<double>(Percent(*step.cpu_ms, step.total_ms)) / 100) : "",
         step.peak_memory_bytes ? FormatBytes(*step.peak_memory_bytes) : ""});
  }
  return {"Slowest steps", std::move(table)};
}

void AddAxis(std::span<const AxisTiming> values, Table& table) {
  const AxisTiming& fastest = *std::ranges::min_element(values, {}, &AxisTiming::mean_ms);
  for (const AxisTiming& row : values) {
    const int64_t extra = Percent(row.mean_ms - fastest.mean_ms, fastest.mean_ms);
    const bool first = &row == values.data();
    const std::string comparison = extra > 0 ? fmt::format("{}% longer than {}", extra, fastest.value) : "";
    table.Add({first ? row.key : "",
               first ? row.axis : "",
               row.value.empty() ? "(empty)" : row.value,
               std::to_string(row.count),
               FormatDuration(row.mean_ms),
               {comparison, extra >= 10 ? Colour::kYellow : Colour::kNone}});
  }
}

// An axis with one value has nothing to compare.
Section AxisSection(const Timing& timing) {
  Table table({{"Job", Table::kShrinks},
               {"Axis"},
               {"Value", Table::kShrinks},
               {"Legs", Table::kRight},
               {"Mean", Table::kRight},
               {"", Table::kShrinks}});
  for (auto start = timing.axes.begin(); start != timing.axes.end();) {
    const auto end = std::find_if(start, timing.axes.end(), [&](const AxisTiming& row) {
      return row.key != start->key || row.axis != start->axis;
    });
    const std::span values(start, end);
    if (values.size() > 1 && values.size() <= kMostValuesShown) AddAxis(values, table);
    start = end;
  }
  return {"Mean by axis value", std::move(table)};
}

std::string AdviceHeading(const Advice& advice) {
  return fmt::format("needs-leg would have saved {} ({}%): {} in place of {}",
                     FormatDuration(advice.wall_ms - advice.paired_wall_ms),
                     Percent(advice.wall_ms - advice.paired_wall_ms, advice.wall_ms),
                     FormatDuration(advice.paired_wall_ms), FormatDuration(advice.wall_ms));
}

constexpr const char* kAdviceCondition =
    "If each leg uses only what its own partners made, add this to .github/weft.yml:";

std::array<Section, 3> Analyses(const Timing& timing) {
  return {PathSection(timing), StepSection(timing), AxisSection(timing)};
}

}  // namespace

Colour ColourOf(std::optional<model::Conclusion> conclusion) {
  constexpr std::array kColours = {Colour::kGreen, Colour::kRed, Colour::kYellow, Colour::kDim, Colour::kRed};
  return conclusion ? kColours.at(static_cast<size_t>(*conclusion)) : Colour::kNone;
}

std::string TimingText(const Timing& timing, const Display& display, std::optional<size_t> most_jobs) {
  const bool narrow = display.width != 0 && display.width < 110;
  const Section jobs = JobSection(timing, narrow ? 8 : 20, most_jobs);
  std::string text = jobs.title.empty() ? "" : display.Paint(Colour::kBold, jobs.title) + "\n";
  text += fmt::format("{}\n{}\n", jobs.table.ToText(display), display.Paint(Colour::kBold, Totals(timing)));
  for (const Section& section : Analyses(timing)) {
    if (section.table.empty()) continue;
    text += fmt::format("\n{}\n{}", display.Paint(Colour::kBold, section.title), section.table.ToText(display));
  }
  if (!timing.advice) return text;
  return text + fmt::format("\n{}\n{}\n\n{}", display.Paint(Colour::kBold, AdviceHeading(*timing.advice)),
                            kAdviceCondition, SafeOutput(timing.advice->policy));
}

std::string TimingMarkdown(const Timing& timing) {
  std::string text =
      fmt::format("{}\n**{}**\n", JobSection(timing, 20, std::nullopt).table.ToMarkdown(), Totals(timing));
  for (const Section& section : Analyses(timing)) {
    if (!section.table.empty()) text += fmt::format("\n### {}\n\n{}", section.title, section.table.ToMarkdown());
  }
  if (!timing.advice) return text;
  return text + fmt::format("\n### {}\n\n{}\n\n```yaml\n{}```\n", AdviceHeading(*timing.advice), kAdviceCondition,
                            SafeOutput(timing.advice->policy));
}

std::string TimingCsv(const Timing& timing) {
  Table table({{"id"}, {"name"}, {"conclusion"}, {"runner"}, {"start_s"}, {"queued_s"}, {"duration_s"}, {"critical"}});
  const auto seconds = [](Duration duration) {
    return fmt::format("{:.3f}", static_cast<double>(duration.count()) / 1000);
  };
  const std::set critical(timing.critical_path.begin(), timing.critical_path.end());
  for (const JobTiming& job : timing.jobs) {
    table.Add({std::to_string(job.id), job.name, ResultOf(job), job.runner_name.value_or(""),
               job.start_ms ? seconds(*job.start_ms) : "", seconds(job.queued_ms), seconds(job.duration_ms),
               critical.contains(job.id) ? "true" : "false"});
  }
  return table.ToCsv();
}

}  // namespace weft::insight
