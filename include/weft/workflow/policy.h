#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/base/json.h"
#include "weft/workflow/yaml.h"

/// .github/weft.yml: what a repository asks of Weft that a workflow file cannot say.
namespace weft::workflow {

constexpr const char* kPolicyPath = ".github/weft.yml";

struct JobPolicy {
  std::map<std::string, std::vector<std::string>>
      needs_leg;  ///< From a need's id in lower case, to the axes that pair legs.
  std::optional<int> gpus;
  std::optional<double> cpus;
  std::optional<int64_t> memory_bytes;
  std::optional<int> retries;
  std::optional<int> priority;

  /// Takes over each key that `other` sets.
  void Overlay(const JobPolicy& other);
};
BOOST_DESCRIBE_STRUCT(JobPolicy, (), (needs_leg, gpus, cpus, memory_bytes, retries, priority))

struct PolicyRule {
  std::string pattern;
  JobPolicy policy;
};
BOOST_DESCRIBE_STRUCT(PolicyRule, (), (pattern, policy))

/// Whether a glob over WORKFLOW_FILE/JOB_ID names that job.
bool NamesJob(const std::string& pattern, const std::string& file, const std::string& job);

/// What the rules say of a job. A later rule wins, key by key.
JobPolicy PolicyOf(const std::vector<PolicyRule>& rules, const std::string& file, const std::string& job);

/// What is read from the base branch, so that a change cannot excuse itself.
struct GatePolicy {
  std::vector<std::string> unstable;
  std::vector<std::string> required;  ///< Empty: every job of the runs that there are.
  int approvals = 0;
  std::string merge_method = "squash";
  std::vector<std::string> signatures;  ///< RE2 patterns.
};

struct PolicyFile {
  std::unique_ptr<Document> document;
  std::vector<PolicyRule> jobs;  ///< One for each entry of its `jobs`.
  GatePolicy gate;
};

/// Throws InvalidFile. matrix::CheckPolicy compares it with the workflows.
PolicyFile ReadPolicy(std::string name, std::string_view bytes);

/// Whether an expression at or below `node` may read that job's result or outputs.
bool ReadsNeed(const Node* node, std::string_view job);

/// "16 GB", "512M" or "1.5Gi", in powers of 1,024. Nothing for anything else, a bare number too.
std::optional<int64_t> ParseMemory(std::string_view text);

}  // namespace weft::workflow
