#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/call.h"

namespace weft::api {

// The workflow files of one commit of a registered repository.
class WorkflowFiles {
 public:
  // Unless `afresh`, an empty ref is the default branch as it was last fetched.
  WorkflowFiles(const Call& call, std::string repo, const std::string& ref, bool afresh);

  const std::vector<std::string>& names() const { return names_; }

  // {id, name, path, dispatchable, inputs, problem, badge_url}. One that is not among them is just named.
  Json Describe(const std::string& name) const;

  model::RunId Dispatch(Call& call, const std::string& name, const expr::Value& inputs) const;

  // Throws kNotFound.
  std::string TextOfFile(const std::string& name) const;

 private:
  const Call& call_;
  const std::string repo_, ref_;
  const std::shared_ptr<git::Mirror> mirror_;
  git::Revision revision_;
  std::vector<std::string> names_;
};

// The same on every daemon, and exact as a double.
int64_t WorkflowId(const std::string& repo, const std::string& file_name);

}  // namespace weft::api
