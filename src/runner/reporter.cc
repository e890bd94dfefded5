#include "runner/reporter.h"

#include <algorithm>
#include <cstring>

#include "weft/base/compression.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::runner {
namespace {

constexpr size_t kFullChunk = 1 << 20;
constexpr size_t kKeptTail = 64 << 10;
constexpr size_t kMostAnnotations = 200;
constexpr size_t kLongestAnnotation = 4096;
constexpr size_t kLongestStepName = 300;
constexpr size_t kLargestSummary = 8 << 20;

int64_t CountLines(std::string_view text) {
  int64_t count = 0;
  for (const char* at = text.data(); (at = static_cast<const char*>(memchr(at, '\n', text.end() - at))) != nullptr;
       ++at)
    ++count;
  return count;
}

}  // namespace

Time Reporter::now() const {
  return start_ + std::chrono::floor<Duration>(std::chrono::steady_clock::now() - steady_start_);
}

void Reporter::AddSecret(std::string_view secret) {
  const std::lock_guard lock(mutex_);
  masker_.Add(secret);
}

bool Reporter::Reveals(std::string_view text) const {
  const std::lock_guard lock(mutex_);
  return masker_.Finds(text);
}

std::string Reporter::Masked(std::string_view text) const {
  const std::lock_guard lock(mutex_);
  return masker_.Apply(text);
}

size_t Reporter::SafeCut(std::string_view text) const {
  const std::lock_guard lock(mutex_);
  return masker_.SafeCut(text);
}

void Reporter::Log(std::string_view lines) {
  const std::lock_guard lock(mutex_);
  masker_.empty() ? AppendWithinLimit(lines) : AppendWithinLimit(masker_.Apply(lines));
}

void Reporter::AppendWithinLimit(std::string_view lines) {
  const bool was_within = bytes_ <= most_bytes_;
  bytes_ += std::ssize(lines) + (lines.ends_with('\n') ? 0 : 1);
  if (bytes_ <= most_bytes_) return Append(lines);
  if (was_within) {
    const std::string notice = fmt::format(
        "The log has passed the limit of {} ('max_log_gb'). From here on it keeps just the end of each step.",
        FormatBytes(most_bytes_));
    annotations_.push_back({"warning", notice});
    Append("##[warning]" + notice);
  }
  tail_.append(lines).append(lines.ends_with('\n') ? "" : "\n");
  if (tail_.size() <= 2 * kKeptTail) return;
  const size_t cut = tail_.find('\n', tail_.size() - kKeptTail) + 1;
  bytes_left_out_ += static_cast<int64_t>(cut);
  tail_.erase(0, cut);
}

void Reporter::AppendTail() {
  if (bytes_left_out_ > 0)
    Append(fmt::format("##[warning]{} of the log are left out here.", FormatBytes(std::exchange(bytes_left_out_, 0))));
  if (!tail_.empty()) Append(std::exchange(tail_, {}));
}

void Reporter::Append(std::string_view lines) {
  do {
    // A line that is longer than a chunk is broken.
    const size_t last_break = lines.size() > kFullChunk ? lines.rfind('\n', kFullChunk) : std::string_view::npos;
    const std::string_view piece = lines.substr(0, last_break != std::string_view::npos ? last_break + 1 : kFullChunk);
    lines.remove_prefix(piece.size());
    const int64_t time = now().time_since_epoch().count();
    if (chunk_.times.empty() || chunk_.times.back() != time)
      chunk_.times.insert(chunk_.times.end(), {chunk_.lines, time});
    text_.append(piece).append(piece.ends_with('\n') ? "" : "\n");
    chunk_.lines += piece.empty() ? 1 : CountLines(piece) + (piece.ends_with('\n') ? 0 : 1);
    if (text_.size() >= kFullChunk) send_(TakeReport());
  } while (!lines.empty());
}

void Reporter::Annotate(model::Annotation annotation, bool logged) {
  const std::string& level = annotation.annotation_level;
  if (logged) Log(fmt::format("##[{}]{}", level == "failure" ? "error" : level, annotation.message));
  const std::lock_guard lock(mutex_);
  if (annotations_.size() >= kMostAnnotations) return;
  for (std::string* text : {&annotation.message, &annotation.title, &annotation.path}) {
    *text = std::string(FirstCharacters(masker_.Apply(*text), kLongestAnnotation));
  }
  annotations_.push_back(std::move(annotation));
}

void Reporter::AddSummary(std::string_view markdown) {
  {
    const std::lock_guard lock(mutex_);
    if (summary_.size() + markdown.size() <= kLargestSummary) {
      summary_.append(markdown).append(markdown.ends_with('\n') ? "" : "\n");
      return;
    }
  }
  Annotate({"warning", "This step's summary is left out: the job's summaries would pass the limit of 8 MB."});
}

int Reporter::AddStep(std::string_view name) {
  std::unique_lock lock(mutex_);
  const int number = static_cast<int>(steps_.size()) + 1;
  steps_.push_back({.number = number});
  lock.unlock();
  RenameStep(number, name);
  return number;
}

void Reporter::RenameStep(int number, std::string_view name) {
  const std::lock_guard lock(mutex_);
  steps_.at(number - 1).name = FirstCharacters(masker_.Apply(name), kLongestStepName);
  steps_changed_ = true;
}

void Reporter::StartStep(int number) {
  const std::lock_guard lock(mutex_);
  model::Step& step = steps_.at(number - 1);
  step.status = model::Status::kInProgress;
  step.started_at = now();
  step.first_line = step.end_line = LineCount();
  steps_changed_ = true;
}

void Reporter::AddUsage(int number, const Exit& exit, bool ran_here) {
  const std::lock_guard lock(mutex_);
  model::Step& step = steps_.at(number - 1);
  if (ran_here) step.cpu_ms = step.cpu_ms.value_or(Duration(0)) + exit.cpu;
  if (ran_here) step.peak_memory_bytes = std::max(step.peak_memory_bytes.value_or(0), exit.peak_memory_bytes);
  const char* signal = exit.FatalSignal() != 0 && !exit.interrupted ? sigabbrev_np(exit.FatalSignal()) : nullptr;
  if (signal != nullptr) step.signal = fmt::format("SIG{}", signal);
  step.out_of_memory = step.out_of_memory || exit.out_of_memory;
}

void Reporter::EndStep(int number, model::Conclusion conclusion) {
  const std::lock_guard lock(mutex_);
  AppendTail();
  model::Step& step = steps_.at(number - 1);
  step.status = model::Status::kCompleted;
  step.conclusion = conclusion;
  step.end_line = LineCount();
  step.completed_at = now();
  if (!step.started_at) {
    step.started_at = step.completed_at;
    step.first_line = step.end_line;
  }
  steps_changed_ = true;
}

protocol::Report Reporter::TakeReport() {
  protocol::Report report{job_};
  if (std::exchange(steps_changed_, false)) report.steps = steps_;
  if (text_.empty()) return report;
  chunk_.frame = Compress(text_);
  text_.clear();
  report.log = std::exchange(chunk_, {.first_line = LineCount()});
  return report;
}

void Reporter::Flush() {
  const std::lock_guard lock(mutex_);
  if (!finished_ && (steps_changed_ || !text_.empty())) send_(TakeReport());
}

void Reporter::Finish(model::Conclusion conclusion, std::string_view reason, Json outputs, model::TestResults tests) {
  const std::lock_guard lock(mutex_);
  AppendTail();
  finished_ = true;
  send_(protocol::Finish{TakeReport(), conclusion, masker_.Apply(reason), std::move(outputs), std::move(annotations_),
                         masker_.Apply(summary_), now(),
                         tests.empty() ? std::nullopt : std::optional(std::move(tests))});
}

}  // namespace weft::runner
