#include "cli/progress.h"

#include <algorithm>
#include <array>
#include <vector>

#include "cli/terminal.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/insight/timing.h"

namespace weft::cli {
namespace {

using model::Status;

std::string Glyph(const model::Job& job) {
  constexpr std::array kEnded = {"✓", "✗", "⊘", "–", "✗"};
  if (job.conclusion)
    return Err().Paint(insight::ColourOf(job.conclusion), kEnded.at(static_cast<size_t>(*job.conclusion)));
  return job.status == Status::kQueued ? Err().Paint(Colour::kDim, "·") : Err().Paint(Colour::kCyan, "●");
}

// A row for each job of the file, with a cell for each of its legs; or, if they are too many, for a sample of them.
std::string DrawMatrix(const RunView& view, size_t width) {
  std::vector<std::string> order;
  std::map<std::string, std::vector<const model::Job*>> legs;
  size_t label_width = 0;
  for (const auto& [id, job] : view.jobs) {
    if (!legs.contains(job.key)) order.push_back(job.key);
    legs[job.key].push_back(&job);
    label_width = std::min(std::max(label_width, job.key.size()), width / 3);
  }
  std::string text;
  for (const std::string& key : order) {
    const std::vector<const model::Job*>& row = legs[key];
    const auto done = std::ranges::count(row, Status::kCompleted, &model::Job::status);
    const std::string count = fmt::format("{}/{}", done, row.size());
    const size_t cells = std::min(row.size(), width - std::min(width, label_width + count.size() + 7));
    text += fmt::format("  {:{}}  ", FitWidth(key, label_width), std::max<size_t>(label_width, 1));
    for (size_t i = 0; i < cells; ++i) text += Glyph(*row[i * row.size() / cells]);
    text += fmt::format("  {}\n", Err().Paint(Colour::kDim, count));
  }
  return text;
}

std::string DrawRunning(const RunView& view, const Display& display) {
  Table table({{""}, {"", Table::kShrinks}, {"", Table::kRight}, {"", Table::kShrinks}});
  for (const auto& [id, job] : view.jobs) {
    if (job.status != Status::kInProgress) continue;
    const auto step = std::ranges::find(job.steps, Status::kInProgress, &model::Step::status);
    const Duration elapsed = std::chrono::floor<std::chrono::seconds>(std::max(Now() - *job.started_at, Duration(0)));
    table.Add({{"●", Colour::kCyan},
               job.name,
               FormatDuration(elapsed),
               {step != job.steps.end() ? step->name : "", Colour::kDim}});
  }
  return table.ToText(display);
}

// Without its place in line, which no two jobs share.
std::string CommonPart(const std::string& reason) { return reason.substr(0, reason.find(" It is number ")); }

std::string DrawWaiting(const RunView& view, size_t width) {
  std::map<std::string, int> reasons;
  for (const auto& [id, job] : view.jobs) {
    if (job.status == Status::kQueued && !job.reason.empty()) ++reasons[CommonPart(job.reason)];
  }
  std::string text;
  for (const auto& [reason, count] : reasons) {
    text +=
        Err().Paint(Colour::kDim, FitWidth(SafeName(fmt::format("·  {}: {}", Count(count, "job"), reason)), width)) +
        "\n";
  }
  return text;
}

}  // namespace

std::string DescribeCounts(const model::Counts& counts) {
  std::vector<std::string> parts;
  for (const auto& [count, word] : {std::pair(counts.success, "passed"),
                                    {counts.failure, "failed"},
                                    {counts.timed_out, "timed out"},
                                    {counts.cancelled, "cancelled"},
                                    {counts.skipped, "skipped"},
                                    {counts.in_progress, "running"},
                                    {counts.queued, "queued"}}) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, word));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string TimeLeft(const Json& document) {
  const auto end = document.value("estimated_completed_at", std::optional<Time>());
  return end ? FormatDuration(std::chrono::ceil<std::chrono::seconds>(std::max(*end - Now(), Duration(1)))) : "";
}

std::string StateOf(model::Status status, std::optional<model::Conclusion> conclusion) {
  return std::string(conclusion ? NameOf(*conclusion) : NameOf(status));
}

void Progress::Note(const model::Job* before, const model::Job& job) {
  if (job.status == Status::kQueued) {
    // Only a wait that the user may have to do something about is worth a line.
    if (!live_ && !job.reason.starts_with("Waiting for a slot") && job.ready_at && !job.labels.empty() &&
        !job.reason.empty() && reasons_told_.insert(CommonPart(job.reason)).second) {
      Print(SafeName(fmt::format("{:11} {}: {}", "waiting", job.name, job.reason)) + "\n");
    }
    return;
  }
  if ((before != nullptr && before->status == job.status) || (live_ && !model::IsFailure(job.conclusion))) return;
  std::string detail = job.conclusion ? "" : " on " + job.runner_name.value_or("");
  if (job.conclusion && job.started_at) detail = " in " + FormatDuration(*job.completed_at - *job.started_at);
  if (!job.reason.empty()) detail += ": " + job.reason;
  const std::string state = fmt::format("{:11}", job.conclusion ? NameOf(*job.conclusion) : "started");
  Print(fmt::format("{} {}\n", Err().Paint(insight::ColourOf(job.conclusion), state), SafeName(job.name + detail)));
}

void Progress::Print(std::string_view text) {
  Erase();
  Err().Write(text);
}

void Progress::Erase() {
  if (lines_drawn_ > 0) Err().Write(fmt::format("\r\x1b[{}A\x1b[J", std::exchange(lines_drawn_, 0)));
}

void Progress::Draw(const RunView& view) {
  if (!live_) return;
  constexpr std::array kSpinner = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
  Display display = Err().display();
  display.width = std::max<size_t>(display.width, 2) - 1;
  const model::Run& run = view.run;
  const Duration elapsed = std::chrono::floor<std::chrono::seconds>(std::max(Now() - run.created_at, Duration(0)));
  const std::string title = fmt::format(
      "{} {} · run {} · {} · {}", kSpinner.at(frame_++ % kSpinner.size()), run.name, run.id,
      FormatDuration(elapsed) + (view.time_left.empty() ? "" : fmt::format(", about {} left", view.time_left)),
      DescribeCounts(run.counts));
  const std::string picture = display.Paint(Colour::kBold, FitWidth(SafeName(title), display.width)) + "\n" +
                              DrawMatrix(view, display.width) + DrawWaiting(view, display.width) +
                              DrawRunning(view, display);
  // Lines are overwritten and not cleared first, so that nothing flickers; none wraps, so that they can be counted.
  std::string screen = lines_drawn_ > 0 ? fmt::format("\x1b[?7l\r\x1b[{}A", lines_drawn_) : "\x1b[?7l";
  lines_drawn_ = 0;
  for (std::string_view rest = picture; !rest.empty() && lines_drawn_ + 2 < Err().height(); ++lines_drawn_) {
    screen.append(TakeLine(rest)).append("\x1b[K\n");
  }
  Err().Write(screen + "\x1b[J\x1b[?7h");
}

}  // namespace weft::cli
