#pragma once

#include <map>
#include <string>

#include "weft/scheduler/events.h"
#include "weft/store/reader.h"

namespace weft::engine {

// Reads runs back for the scheduler. A workflow that several of them share is parsed once.
class SavedRuns {
 public:
  explicit SavedRuns(store::Reader reader) : reader_(std::move(reader)) {}

  scheduler::SavedRun Load(model::RunId id);

 private:
  workflow::WorkflowPtr WorkflowOf(const model::Origin& origin);

  store::Reader reader_;
  std::map<std::string, workflow::WorkflowPtr> parsed_;
  std::map<std::pair<std::optional<std::string>, std::string>, std::shared_ptr<const scheduler::History>> histories_;
};

}  // namespace weft::engine
