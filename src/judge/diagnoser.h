#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "weft/insight/signatures.h"
#include "weft/store/store.h"

namespace weft::judge {

// Reads failed jobs' logs, and stores what it finds, which outlasts them. Thread-safe.
class Diagnoser {
 public:
  explicit Diagnoser(store::Store& store) : store_(store) {}

  // `own` are the repository's patterns. This stores nothing.
  model::Diagnosis Examine(model::JobId id, const std::vector<std::string>& own);

  // What is stored, unless that was made under other patterns and the log is still there.
  model::Diagnosis Recall(const store::Reader& reader, model::JobId id, const std::vector<std::string>& own);

  // Throws if they cannot be compiled together.
  std::shared_ptr<const insight::SignatureRules> RulesFor(const std::vector<std::string>& own);

 private:
  store::Store& store_;
  std::mutex mutex_;
  std::map<std::vector<std::string>, std::shared_ptr<const insight::SignatureRules>> rules_;
};

}  // namespace weft::judge
