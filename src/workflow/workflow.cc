#include "weft/workflow/workflow.h"

#include <algorithm>

#include "weft/base/text.h"
#include "workflow/file_schemas.h"
#include "workflow/needs.h"
#include "workflow/steps.h"
#include "workflow/triggers.h"

namespace weft::workflow {
namespace {

Uses ReadCall(const Node& node, Diagnostics& diagnostics) {
  const size_t earlier_errors = diagnostics.error_count();
  Uses uses = ReadUses(node, diagnostics);
  const bool names_file = uses.path.ends_with(".yml") || uses.path.ends_with(".yaml");
  if (!node.faulty && diagnostics.error_count() == earlier_errors && (uses.kind == Uses::kImage || !names_file)) {
    diagnostics.Add(node.Fault("a job's 'uses' names a workflow file; an action goes under 'steps'"));
  }
  return uses;
}

void CheckImage(const Node* container, Diagnostics& diagnostics) {
  const Node* image = Find(container, "image");
  if (image != nullptr && !image->faulty && (image->text().empty() || image->text() == "docker://")) {
    diagnostics.Add(image->Fault("'image' must not be empty"));
  }
}

void CheckQueue(const Node* concurrency, Diagnostics& diagnostics) {
  const Node* queue = Find(concurrency, "queue");
  if (TextOf(queue) == "max" && TextOf(Find(concurrency, "cancel-in-progress")) == "true") {
    diagnostics.Add(queue->Fault("'queue: max' does not go with 'cancel-in-progress: true'"));
  }
}

Job ReadJob(const Entry& entry, Diagnostics& diagnostics) {
  const Node& node = entry.value;
  CheckId(entry.key, diagnostics);
  Job job{.id = entry.key.text(),
          .key = &entry.key,
          .node = &node,
          .name = node.Find("name"),
          .condition = node.Find("if"),
          .strategy = node.Find("strategy"),
          .concurrency = node.Find("concurrency"),
          .runs_on = node.Find("runs-on"),
          .timeout = node.Find("timeout-minutes"),
          .cancel_timeout = node.Find("cancel-timeout-minutes"),
          .continue_on_error = node.Find("continue-on-error"),
          .environment = node.Find("environment"),
          .container = node.Find("container"),
          .services = node.Find("services"),
          .env = node.Find("env"),
          .run_defaults = Find(node.Find("defaults"), "run"),
          .outputs = node.Find("outputs"),
          .steps = ReadSteps(node.Find("steps"), diagnostics),
          .with = node.Find("with"),
          .secrets = node.Find("secrets")};
  if (const Node* uses = node.Find("uses"); uses != nullptr && job.runs_on == nullptr) {
    job.uses = ReadCall(*uses, diagnostics);
  }
  CheckQueue(job.concurrency, diagnostics);
  CheckImage(job.container, diagnostics);
  for (const Entry& service : EntriesOf(job.services)) CheckImage(&service.value, diagnostics);
  return job;
}

}  // namespace

const Job* Workflow::FindJob(std::string_view id) const {
  const auto found = std::ranges::find_if(jobs, [&](const Job& job) { return EqualsIgnoreCase(job.id, id); });
  return found != jobs.end() ? &*found : nullptr;
}

std::vector<std::string> Workflow::JobIds() const {
  std::vector<std::string> ids;
  ids.reserve(jobs.size());
  for (const Job& job : jobs) ids.push_back(job.id);
  return ids;
}

WorkflowPtr ReadWorkflow(std::string name, std::string_view bytes, Diagnostics& diagnostics) {
  auto workflow = std::make_shared<Workflow>();
  workflow->document = ReadYaml(std::move(name), bytes, diagnostics);
  Node& root = workflow->document->root;
  if (root.kind == Node::Kind::kNull) root.Fail("the file is empty; a workflow needs 'on' and 'jobs'");
  if (root.Find("runs") != nullptr && root.Find("jobs") == nullptr) root.Fail("this is an action, not a workflow");
  Validate(root, WorkflowSchema(), diagnostics);

  workflow->name = TextOf(root.Find("name"));
  workflow->run_name = root.Find("run-name");
  workflow->env = root.Find("env");
  workflow->run_defaults = Find(root.Find("defaults"), "run");
  workflow->concurrency = root.Find("concurrency");
  CheckQueue(workflow->concurrency, diagnostics);
  ReadTriggers(*workflow, diagnostics);

  const Node* jobs = root.Find("jobs");
  for (const Entry& entry : EntriesOf(jobs)) workflow->jobs.push_back(ReadJob(entry, diagnostics));
  if (jobs != nullptr && !jobs->faulty && workflow->jobs.empty()) diagnostics.Add(jobs->Fault("'jobs' holds no job"));
  LinkNeeds(*workflow, diagnostics);
  return workflow;
}

}  // namespace weft::workflow
