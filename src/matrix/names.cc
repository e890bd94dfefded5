#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/matrix/legs.h"
#include "weft/workflow/evaluate.h"

namespace weft::matrix {
namespace {

constexpr size_t kLongestName = 100;

void AppendScalars(const expr::Value& value, std::string& text) {
  for (const expr::Value& item : value.items()) AppendScalars(item, text);
  for (const auto& [key, member] : value.members()) AppendScalars(member, text);
  if (const std::string word = value.is_scalar() ? value.ToString() : ""; !word.empty()) {
    text.append(text.empty() ? "" : ", ").append(word);
  }
}

std::string WrittenName(const workflow::Job& job) {
  const bool plain = job.name != nullptr && !job.name->expression && !job.name->text().empty();
  return plain ? job.name->text() : job.id;
}

}  // namespace

std::string Flatten(const expr::Value& value) {
  std::string text;
  AppendScalars(value, text);
  return text;
}

std::optional<std::string> AxisValue(const expr::Value& values, std::string_view path) {
  const expr::Value* value = &values;
  for (const std::string& key : SplitList(path, ".")) {
    value = value->members().Find(key);
    if (value == nullptr) return std::nullopt;
  }
  return Flatten(*value);
}

std::string BareName(const workflow::Job& job, const expr::Context& context) {
  const bool computable =
      job.name != nullptr && job.name->expression && workflow::ReadsOnly(job.name, {"github", "inputs", "vars"});
  try {
    const std::string name = computable ? workflow::EvaluateText(job.name, context) : "";
    return Trim(name).empty() ? WrittenName(job) : std::string(Trim(name));
  } catch (const Error&) {  // it fails again, with its place, if the job comes to run
    return job.id;
  }
}

std::string LegName(const workflow::Job& job, const Combination& combination, const expr::Context& context) {
  if (job.name != nullptr && job.name->expression) {
    const std::string name = workflow::EvaluateText(job.name, context);
    if (!Trim(name).empty()) return std::string(Trim(name));
  }
  std::string suffix;
  auto member = combination.values.members().begin();
  for (size_t i = 0; i < combination.named; ++i) AppendScalars((member++)->second, suffix);
  if (suffix.empty()) return WrittenName(job);
  const std::string name = fmt::format("{} ({})", WrittenName(job), suffix);
  return CountCharacters(name) > kLongestName ? fmt::format("{}...", FirstCharacters(name, kLongestName - 3)) : name;
}

}  // namespace weft::matrix
