#include "weft/model/run.h"

namespace weft::model {

int& Counts::For(const Job& job) {
  if (!job.conclusion) return job.status == Status::kQueued ? queued : in_progress;
  const std::array by_conclusion = {&success, &failure, &cancelled, &skipped, &timed_out};
  return *by_conclusion.at(static_cast<size_t>(*job.conclusion));
}

void CopyProgress(const Job& from, Job& to) {
  const auto progress = [](auto& job) {
    return std::tie(job.id, job.run_id, job.status, job.conclusion, job.reason, job.runner_name, job.gpus,
                    job.waited_for, job.ready_at, job.started_at, job.completed_at);
  };
  progress(to) = progress(from);
}

}  // namespace weft::model
