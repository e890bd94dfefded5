#include "weft/workflow/policy.h"

#include <fnmatch.h>

#include <cmath>

#include <re2/re2.h>

#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"
#include "weft/workflow/schema.h"

namespace weft::workflow {
namespace {

const Schema& PolicySchema() {
  using namespace schema;
  static const Ptr kJob = Mapping("a job's policy", {{"needs-leg", MapOf(OneOrMore(Word()))},
                                                     {"gpus", Number(0, 1024)},
                                                     {"cpus", Number(0, 1e5)},
                                                     {"memory", Word()},
                                                     {"retries", Number(0, 50)},
                                                     {"priority", Number(-1000, 1000)}});
  static const Ptr kGate = Mapping("'gate'", {{"required", OneOrMore(Word())},
                                              {"approvals", Number(0, 100)},
                                              {"merge-method", Choice({"squash", "merge", "rebase"})}});
  static const Ptr kFile = Mapping("the policy", {{"jobs", MapOf(kJob | Null()) | Null()},
                                                  {"unstable", OneOrMore(Word()) | Null()},
                                                  {"signatures", OneOrMore(Word()) | Null()},
                                                  {"gate", kGate | Null()}});
  return *kFile;
}

JobPolicy ReadJobPolicy(const Node& node, Diagnostics& diagnostics) {
  const auto whole = [&](const char* key) -> std::optional<int> {
    const Node* value = node.Find(key);
    if (value == nullptr) return std::nullopt;
    const double number = value->scalar.ToNumber();
    if (number != std::trunc(number)) diagnostics.Add(value->Fault(fmt::format("'{}' must be a whole number", key)));
    return static_cast<int>(number);
  };
  JobPolicy policy{.gpus = whole("gpus"), .retries = whole("retries"), .priority = whole("priority")};
  if (const Node* cpus = node.Find("cpus")) policy.cpus = cpus->scalar.ToNumber();
  if (const Node* memory = node.Find("memory")) {
    policy.memory_bytes = ParseMemory(memory->text());
    if (!policy.memory_bytes) diagnostics.Add(memory->Fault("'memory' must be a size with its unit, such as 16 GB"));
  }
  for (const auto& [need, axes] : EntriesOf(node.Find("needs-leg"))) {
    if (axes.AsList().empty()) diagnostics.Add(axes.Fault("name the axes on which legs have to agree"));
    for (const Node* axis : axes.AsList()) policy.needs_leg[ToLower(need.text())].push_back(axis->text());
  }
  return policy;
}

GatePolicy ReadGatePolicy(const Node& root, Diagnostics& diagnostics) {
  const Node* gate = root.Find("gate");
  GatePolicy policy{.unstable = TextsOf(root.Find("unstable")),
                    .required = TextsOf(Find(gate, "required")),
                    .signatures = TextsOf(root.Find("signatures"))};
  if (const Node* count = Find(gate, "approvals"))
    policy.approvals = static_cast<int>(std::ceil(count->scalar.ToNumber()));
  if (const Node* method = Find(gate, "merge-method")) policy.merge_method = method->text();
  for (size_t i = 0; i < policy.signatures.size(); ++i) {
    RE2::Options options(RE2::Latin1);
    options.set_log_errors(false);
    const RE2 rule(policy.signatures[i], options);
    if (rule.ok() && !RE2::PartialMatch("", rule)) continue;
    diagnostics.Add(root.Find("signatures")
                        ->AsList()[i]
                        ->Fault(rule.ok() ? "this pattern matches any line"
                                          : fmt::format("this is no RE2 pattern: {}", rule.error())));
  }
  return policy;
}

}  // namespace

void JobPolicy::Overlay(const JobPolicy& other) {
  for (const auto& [need, axes] : other.needs_leg) needs_leg[need] = axes;
  if (other.gpus) gpus = other.gpus;
  if (other.cpus) cpus = other.cpus;
  if (other.memory_bytes) memory_bytes = other.memory_bytes;
  if (other.retries) retries = other.retries;
  if (other.priority) priority = other.priority;
}

bool NamesJob(const std::string& pattern, const std::string& file, const std::string& job) {
  return fnmatch(pattern.c_str(), fmt::format("{}/{}", file, job).c_str(), FNM_CASEFOLD) == 0;
}

JobPolicy PolicyOf(const std::vector<PolicyRule>& rules, const std::string& file, const std::string& job) {
  JobPolicy policy;
  for (const PolicyRule& rule : rules) {
    if (NamesJob(rule.pattern, file, job)) policy.Overlay(rule.policy);
  }
  return policy;
}

PolicyFile ReadPolicy(std::string name, std::string_view bytes) {
  PolicyFile file{ReadSettings(std::move(name), bytes, PolicySchema())};
  Diagnostics diagnostics;
  for (const auto& [pattern, value] : EntriesOf(file.document->root.Find("jobs")))
    file.jobs.push_back({pattern.text(), ReadJobPolicy(value, diagnostics)});
  file.gate = ReadGatePolicy(file.document->root, diagnostics);
  diagnostics.ThrowIfErrors();
  return file;
}

bool ReadsNeed(const Node* node, std::string_view job) {
  bool reads = false;
  ForEachReference(node, [&](const Node& /*place*/, const expr::Reference& reference) {
    const std::vector<std::string>& path = reference.path;
    reads = reads || (EqualsIgnoreCase(path[0], "needs") &&
                      (path.size() == 1 || path[1] == "*" || EqualsIgnoreCase(path[1], job)));
  });
  return reads;
}

std::optional<int64_t> ParseMemory(std::string_view text) {
  const size_t unit = std::min(text.find_first_not_of("0123456789. "), text.size());
  const std::string suffix = ToUpper(Trim(text.substr(unit)));
  const size_t power = suffix.empty() ? std::string_view::npos : std::string_view("KMGT").find(suffix[0]);
  if (unit == 0 || power == std::string_view::npos) return std::nullopt;
  const std::string rest = suffix.substr(1);
  const double bytes = std::ldexp(expr::ParseNumber(text.substr(0, unit)), 10 * static_cast<int>(power + 1));
  const bool sound = (rest.empty() || rest == "B" || rest == "I" || rest == "IB") && bytes < 1e18;
  return sound ? std::optional(std::llround(bytes)) : std::nullopt;
}

}  // namespace weft::workflow
