#include "weft/history/summaries.h"

#include <algorithm>

namespace weft::history {
namespace {

State StateOf(const store::JobBrief& job) {
  constexpr std::array kByConclusion = {State::kPassed, State::kFailed, State::kCancelled, State::kSkipped,
                                        State::kTimedOut};
  if (!job.conclusion) return job.status == model::Status::kQueued ? State::kQueued : State::kRunning;
  if (job.continue_on_error && model::IsFailure(job.conclusion)) return State::kAllowed;
  return kByConclusion.at(static_cast<size_t>(*job.conclusion));
}

int32_t Milliseconds(std::optional<Time> from, Time to) {
  return static_cast<int32_t>(std::clamp<int64_t>((to - from.value_or(to)).count(), 0, INT32_MAX));
}

std::pair<std::vector<Leg>, std::vector<Cell>> ReadCells(const store::Reader& reader, model::RunId run) {
  std::vector<Leg> legs;
  std::vector<Cell> cells;
  const Time now = Now();
  for (store::JobBrief& job : reader.JobBriefs(run)) {
    if (legs.empty() || legs.back().identity != job.identity)
      legs.push_back({std::move(job.identity), std::move(job.name), std::move(job.key), std::move(job.labels)});
    const Time end = job.completed_at.value_or(now);
    cells.push_back({job.id, job.started_at.value_or(Time()).time_since_epoch().count(),
                     Milliseconds(job.ready_at, job.started_at.value_or(end)), Milliseconds(job.started_at, end),
                     static_cast<int32_t>(legs.size() - 1), StateOf(job), job.latest});
  }
  return {std::move(legs), std::move(cells)};
}

bool HaveEnded(const std::vector<Cell>& cells) {
  return std::ranges::none_of(
      cells, [](const Cell& cell) { return cell.state == State::kQueued || cell.state == State::kRunning; });
}

}  // namespace

void Summarize(store::Writer& writer, model::RunId run) {
  const auto [legs, cells] = ReadCells(writer, run);
  if (HaveEnded(cells)) writer.PutSummary(run, {legs, cells});
}

std::vector<int32_t> Summaries::Number(const std::vector<Leg>& layout) {
  std::vector<int32_t> numbers;
  for (const Leg& leg : layout) {
    const auto [known, added] = numbers_.try_emplace(leg.*by_, legs_.size());
    if (added) legs_.push_back(leg);
    numbers.push_back(known->second);
  }
  return numbers;
}

std::vector<Cell> Summaries::CellsOf(model::RunId run) {
  const auto renumbered = [](std::vector<Cell> cells, const std::vector<int32_t>& numbers) {
    for (Cell& cell : cells) cell.leg = numbers.at(cell.leg);
    return cells;
  };
  if (const std::optional<store::Packed> stored = reader_.SummaryOf(run)) {
    const auto [layout, added] = layouts_.try_emplace(stored->layout);
    if (added) layout->second = Number(ParseJson(reader_.LayoutNames(stored->layout)));
    return renumbered(stored->Unpack<Cell>(), layout->second);
  }
  auto [legs, cells] = ReadCells(reader_, run);
  if (HaveEnded(cells)) store_.WriteSoon([run](store::Writer& writer) { Summarize(writer, run); });
  return renumbered(std::move(cells), Number(legs));
}

}  // namespace weft::history
