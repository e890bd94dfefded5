#include "weft/model/run.h"

namespace weft::model {

int& Counts::For(const Job& job) {
  if (!job.conclusion) return job.status == Status::kQueued ? queued : in_progress;
  const std::array by_conclusion = {&success, &failure, &cancelled, &skipped, &timed_out};
  return *by_conclusion.at(static_cast<size_t>(*job.conclusion));
}

}  // namespace weft::model
