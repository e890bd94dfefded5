#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/workflow/step.h"
#include "weft/workflow/yaml.h"

namespace weft::workflow {

/// An entry of `jobs`. Its nodes are null where the file leaves the key out.
struct Job {
  std::string id;
  const Node* key = nullptr;
  const Node* node = nullptr;
  std::vector<size_t> needs;  ///< Indexes into Workflow::jobs, each once.

  const Node* name = nullptr;
  const Node* condition = nullptr;
  const Node* strategy = nullptr;
  const Node* concurrency = nullptr;

  const Node* runs_on = nullptr;
  const Node* timeout = nullptr;
  const Node* cancel_timeout = nullptr;
  const Node* continue_on_error = nullptr;
  const Node* environment = nullptr;
  const Node* container = nullptr;
  const Node* services = nullptr;
  const Node* env = nullptr;
  const Node* run_defaults = nullptr;
  const Node* outputs = nullptr;
  std::vector<Step> steps;

  std::optional<Uses> uses;  ///< Set if it calls a workflow, and then it has no steps.
  const Node* with = nullptr;
  const Node* secrets = nullptr;
};

/// A validated workflow file. Immutable, so any thread may use it.
struct Workflow {
  std::unique_ptr<Document> document;

  std::string name;  ///< Empty if the file gives none.
  std::vector<std::string> events;
  const Node* run_name = nullptr;
  const Node* env = nullptr;
  const Node* run_defaults = nullptr;
  const Node* concurrency = nullptr;
  const Node* dispatch = nullptr;  ///< on.workflow_dispatch
  const Node* call = nullptr;      ///< on.workflow_call
  std::vector<Job> jobs;

  const Source& source() const { return document->source; }
  const Job* FindJob(std::string_view id) const;
  std::vector<std::string> JobIds() const;
};

/// The job's own, or else its workflow's; null if neither has the key.
inline const Node* PermissionsOf(const Workflow& workflow, const Job& job) {
  const Node* own = job.node->Find("permissions");
  return own != nullptr ? own : workflow.document->root.Find("permissions");
}

using WorkflowPtr = std::shared_ptr<const Workflow>;

/// Reads a workflow and adds its faults to `diagnostics`. If there are errors, the result is fit only for finding
/// more. Throws InvalidFile where reading cannot go on. matrix::LoadWorkflow also checks the matrices.
WorkflowPtr ReadWorkflow(std::string name, std::string_view bytes, Diagnostics& diagnostics);

/// Every event that `on` may name.
const std::vector<std::string>& EventNames();

/// Warns of what is valid but seldom meant: an `if` that is always true, event text pasted into a script, a read of
/// a job, step or input that is not there, and keys that Weft cannot honour.
void Lint(const Workflow& workflow, Diagnostics& diagnostics);

/// The keys of a job that ask for something only GitHub can give, as warnings.
std::vector<Diagnostic> FindUnhonouredKeys(const Workflow& workflow, const Job& job);

}  // namespace weft::workflow
