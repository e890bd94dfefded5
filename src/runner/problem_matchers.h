#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "weft/base/files.h"
#include "weft/model/job.h"

namespace weft::runner {

// The patterns that ::add-matcher:: has brought, which turn tools' output into annotations. Thread-safe.
class ProblemMatchers {
 public:
  ProblemMatchers();
  ~ProblemMatchers();

  // Throws if the file is not valid. Returns a warning for each matcher that has to be left out.
  std::vector<std::string> Add(const Path& file);
  void Remove(const std::string& owner);

  bool empty() const { return empty_; }

  // Takes each line of output in turn: a matcher may span several.
  std::optional<model::Annotation> Match(std::string_view line, const Path& workspace);

 private:
  struct Matcher;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Matcher>> matchers_;
  std::atomic<bool> empty_ = true;
};

}  // namespace weft::runner
