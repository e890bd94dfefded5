// The input is read as an expression, as a template and as the argument of fromJSON.
#include "fuzz/fuzz.h"
#include "weft/expr/template.h"

namespace weft::fuzz {
namespace {

expr::Context SampleContext() {
  const expr::Value values = expr::ParseJsonValue(R"({
    "github": {"ref": "refs/heads/main", "event": {"commits": [{"id": 1, "tags": ["a", "É"]}, {"id": 2.5}, null]}},
    "matrix": {"os": "linux", "n": 3, "on": true, "host": {"arch": "arm"}},
    "needs": {"a": {"result": "success", "outputs": {"list": "[1, {\"k\": []}]"}}, "b": {"result": "failure"}}})");
  return {.values = values.members(), .hash_files = [](const std::vector<std::string>& files) { return files.at(0); }};
}

void Use(const expr::Value& value) {
  value.ToNumber();
  value.ToString();
  DumpJson(value);
}

}  // namespace

void Try(std::string_view input) {
  static const expr::Vocabulary kVocabulary{expr::ContextNames(), expr::Vocabulary::kOfJobs, true};
  static const expr::Context kContext = SampleContext();
  std::vector<expr::SyntaxError> faults;
  const auto parsed = expr::Template::ParseCondition(input, kVocabulary, faults);
  Require(parsed.has_value() == faults.empty(), "a template is refused exactly when it has faults");
  for (const expr::SyntaxError& fault : faults) Require(fault.offset() <= input.size(), "a fault lies in the text");
  if (parsed) {
    for (const expr::Template::Part& part : parsed->parts()) {
      for (const expr::Reference& reference : part.expression.References())
        Require(part.offset + reference.offset < input.size(), "a reference lies in the text");
    }
    MayRefuse([&] { Use(parsed->Evaluate(kContext)); });
    MayRefuse([&] { parsed->Holds({}); });
  }
  MayRefuse([&] { Use(expr::ParseJsonValue(input)); });
}

}  // namespace weft::fuzz
