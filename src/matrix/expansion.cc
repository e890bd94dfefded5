#include "weft/matrix/expansion.h"

#include <algorithm>
#include <climits>
#include <set>

#include "weft/base/text.h"
#include "weft/matrix/legs.h"
#include "weft/workflow/evaluate.h"

namespace weft::matrix {
namespace {

using workflow::Evaluate;

// The file may give a bare name, or a mapping with more in it.
const workflow::Node* NamePart(const workflow::Node* node) {
  const workflow::Node* name = Find(node, "name");
  return name != nullptr ? name : node;
}

void EvaluateLeg(const workflow::Job& job, const expr::Context& context, Leg& leg) {
  leg.name = LegName(job, {leg.matrix, leg.named}, context);
  leg.concurrency = EvaluateConcurrency(job.concurrency, context);
  if (job.uses) return;
  leg.continue_on_error = Evaluate(job.continue_on_error, context).Truthy();
  RunsOn runs_on = EvaluateRunsOn(job, context);
  leg.labels = std::move(runs_on.labels);
  if (!runs_on.group.empty()) leg.labels.push_back(runs_on.group);
  if (leg.labels.empty()) job.runs_on->Fail("'runs-on' names no label");
  leg.timeout = workflow::EvaluateMinutes(job.timeout, context).value_or(leg.timeout);
  leg.cancel_timeout = workflow::EvaluateMinutes(job.cancel_timeout, context);
  const expr::Value environment = Evaluate(NamePart(job.environment), context);
  leg.environment = (environment.is_scalar() ? environment : environment["name"]).ToString();
}

size_t BytesOf(const expr::Value& value) {
  size_t bytes = 1 + value.text().size();
  for (const expr::Value& item : value.items()) bytes += BytesOf(item);
  for (const auto& [key, member] : value.members()) bytes += key.size() + BytesOf(member);
  return bytes;
}

size_t BytesOf(const Leg& leg) {
  size_t bytes = BytesOf(leg.matrix) + leg.name.size() + leg.environment.size() +
                 (leg.concurrency ? leg.concurrency->group.size() : 0);
  for (const std::string& label : leg.labels) bytes += label.size();
  return bytes;
}

void FillIn(const workflow::Job& job, expr::Context& context, Leg& leg) {
  leg.AddTo(context);
  leg.fault.clear();
  try {
    EvaluateLeg(job, context, leg);
  } catch (const Error& error) {
    leg.fault = error.what();
  }
}

expr::Value StrategySetting(const workflow::Job& job, std::string_view key, const expr::Context& context) {
  if (const workflow::Node* node = Find(job.strategy, key)) return Evaluate(node, context);
  return Find(job.strategy, "matrix") != nullptr ? expr::Value() : Evaluate(job.strategy, context)[key];
}

}  // namespace

std::optional<Concurrency> EvaluateConcurrency(const workflow::Node* node, const expr::Context& context) {
  const expr::Value value = Evaluate(node, context);
  const std::string group = (value.is_scalar() ? value : value["group"]).ToString();
  if (group.empty()) return std::nullopt;
  return Concurrency{group, value["cancel-in-progress"].Truthy(), value["queue"].text() == "max"};
}

RunsOn EvaluateRunsOn(const workflow::Job& job, const expr::Context& context) {
  const expr::Value value = Evaluate(job.runs_on, context);
  const expr::Value& labels = value.kind() == expr::Value::kObject ? value["labels"] : value;
  RunsOn runs_on{.group = value["group"].text()};
  if (labels.kind() == expr::Value::kString) runs_on.labels.push_back(labels.text());
  std::set<std::string> seen;
  for (const expr::Value& label : labels.items()) {
    if (seen.insert(ToLower(label.text())).second) runs_on.labels.push_back(label.text());
  }
  return runs_on;
}

expr::Value StrategyContext(size_t index, size_t total, bool fail_fast, int max_parallel) {
  return expr::Object{{"fail-fast", fail_fast},
                      {"job-index", static_cast<int>(index)},
                      {"job-total", static_cast<int>(total)},
                      {"max-parallel", max_parallel > 0 ? max_parallel : static_cast<int>(total)}};
}

void Leg::AddTo(expr::Context& context) const {
  context.values.Set("matrix", matrix);
  context.values.Set("strategy", StrategyContext(index, total, fail_fast, max_parallel));
}

std::vector<Leg> Expand(const workflow::Job& job, const expr::Context& context, Allowance& allowance) {
  const std::vector<Combination> combinations = Combine(job, context, allowance.legs);
  const expr::Value fail_fast = StrategySetting(job, "fail-fast", context);
  const double max_parallel = StrategySetting(job, "max-parallel", context).ToNumber();
  expr::Context leg_context = context;
  std::vector<Leg> legs;
  legs.reserve(combinations.size());
  size_t bytes = 0;
  for (const Combination& combination : combinations) {
    Leg leg{.name = job.id,
            .matrix = combination.values,
            .named = combination.named,
            .index = static_cast<int>(legs.size()),
            .total = static_cast<int>(combinations.size()),
            .fail_fast = fail_fast.is_null() || fail_fast.Truthy(),
            .max_parallel = max_parallel >= 1 ? static_cast<int>(std::min<double>(max_parallel, INT_MAX)) : 0};
    FillIn(job, leg_context, leg);
    bytes += BytesOf(leg);
    if (bytes > allowance.bytes) {
      job.key->Fail(fmt::format("with this job, the run's legs hold more than the limit of {} (twice 'max_value_mb')",
                                FormatBytes(Allowance().bytes)));
    }
    legs.push_back(std::move(leg));
  }
  allowance.bytes -= bytes;
  return legs;
}

Leg Replan(const workflow::Job& job, Leg leg, expr::Context context) {
  FillIn(job, context, leg);
  return leg;
}

}  // namespace weft::matrix
