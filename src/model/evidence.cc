#include "weft/model/evidence.h"

namespace weft::model {

bool WasCutOff(const Result& job) {
  if (job.conclusion == Conclusion::kCancelled) return job.reason.starts_with(kByFailFast);
  return job.conclusion == Conclusion::kSkipped && job.reason != kByCondition && !job.reason.ends_with(kAfterSkip);
}

}  // namespace weft::model
