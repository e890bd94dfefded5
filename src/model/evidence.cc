#include "weft/model/evidence.h"

namespace weft::model {

bool WasCutOff(const Result& job) {
  if (job.conclusion == Conclusion::kCancelled) return job.reason.starts_with(kByFailFast);
  return job.conclusion == Conclusion::kSkipped && job.reason != kByCondition && !job.reason.ends_with(kAfterSkip);
}

std::string MatrixOf(std::string_view identity) {
  std::string plain;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < identity.size(); ++i) {
    const char c = identity[i];
    if (quoted) {
      i += c == '\\' ? 1 : 0;
      quoted = c != '"';
    } else if (c == '[' || depth > 0) {
      depth += c == '[' ? 1 : c == ']' ? -1 : 0;
      quoted = c == '"';
    } else if (c == '#' && i > 0 && identity[i - 1] == ']') {
      i = std::min(identity.find('/', i), identity.size()) - 1;  // a duplicate leg's ordinal
    } else {
      plain += c;
    }
  }
  return plain;
}

}  // namespace weft::model
