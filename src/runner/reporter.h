#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "runner/masker.h"
#include "runner/process.h"
#include "weft/protocol/messages.h"

namespace weft::runner {

// All that a job tells the daemon: its log, steps and annotations. Everything passes its masker. Changes are gathered
// until Flush, so a short job sends a single message. Thread-safe.
class Reporter {
 public:
  using Send = std::function<void(const protocol::Message&)>;

  // `start` is now, by the daemon's clock.
  // Past `most_bytes`, the log keeps just the end of each step.
  Reporter(model::JobId job, Time start, Send send, int64_t most_bytes = Limits().log_bytes)
      : job_(job), start_(start), send_(std::move(send)), most_bytes_(most_bytes) {}

  Time now() const;

  void AddSecret(std::string_view secret);
  bool Reveals(std::string_view text) const;
  std::string Masked(std::string_view text) const;
  size_t SafeCut(std::string_view text) const;

  // Whole lines; the last needs no newline.
  void Log(std::string_view lines);

  // `logged` also writes it to the log, as ##[error], ##[warning] or ##[notice].
  void Annotate(model::Annotation annotation, bool logged = true);
  void AddSummary(std::string_view markdown);

  // Steps are named by the number that AddStep returns.
  int AddStep(std::string_view name);
  void RenameStep(int number, std::string_view name);
  void StartStep(int number);
  void AddUsage(int number, const Exit& exit, bool ran_here);  // for a container, just its client ran here
  void EndStep(int number, model::Conclusion conclusion);

  void Flush();
  void Finish(model::Conclusion conclusion, std::string_view reason, Json outputs, model::TestResults tests = {});

 private:
  void AppendWithinLimit(std::string_view lines);
  void AppendTail();
  void Append(std::string_view lines);
  protocol::Report TakeReport();
  int64_t LineCount() const { return chunk_.first_line + chunk_.lines; }

  const model::JobId job_;
  const Time start_;
  const std::chrono::steady_clock::time_point steady_start_ = std::chrono::steady_clock::now();
  const Send send_;
  const int64_t most_bytes_;

  mutable std::mutex mutex_;
  Masker masker_;
  std::string text_;  // of `chunk_`, before it is compressed
  model::LogChunk chunk_;
  int64_t bytes_ = 0;
  std::string tail_;  // the latest of what is past the limit
  int64_t bytes_left_out_ = 0;
  std::vector<model::Step> steps_;
  bool steps_changed_ = false;
  std::vector<model::Annotation> annotations_;
  std::string summary_;
  bool finished_ = false;
};

}  // namespace weft::runner
