#include "weft/expr/expression.h"

#include <algorithm>

#include "expr/functions.h"
#include "expr/term.h"

namespace weft::expr {
namespace {

bool CallsStatus(const Term& term) {
  return (term.kind == Term::kCall && term.function->role == Function::kStatus) ||
         std::ranges::any_of(term.operands, CallsStatus);
}

void CollectReferences(const Term& term, bool reaches_result, std::vector<Reference>& references) {
  std::vector<std::string> path;
  const Term* base = &term;
  for (; base->kind == Term::kIndex || base->kind == Term::kFilter; base = base->operands.data()) {
    const Term* key = base->kind == Term::kIndex ? &base->operands[1] : nullptr;
    path.push_back(key != nullptr && key->kind == Term::kLiteral ? key->value.ToString() : "*");
    if (key != nullptr) CollectReferences(*key, false, references);
  }
  if (base->kind == Term::kContext) {
    path.push_back(base->value.text());
    std::ranges::reverse(path);
    references.push_back({std::move(path), base->offset, reaches_result});
  }
  const bool passes_text = base->kind == Term::kOr || base->kind == Term::kAnd ||
                           (base->kind == Term::kCall && base->function->role == Function::kText);
  for (const Term& operand : base->operands) {
    // An operand of && before the last is the result only when it is empty.
    const bool only_tested = base->kind == Term::kAnd && &operand != &base->operands.back();
    CollectReferences(operand, reaches_result && passes_text && !only_tested, references);
  }
}

}  // namespace

const std::vector<std::string>& ContextNames() {
  static const std::vector<std::string> kNames = {"github", "env",     "vars",     "job",    "jobs",  "steps",
                                                  "runner", "secrets", "strategy", "matrix", "needs", "inputs"};
  return kNames;
}

Expression Expression::Parse(std::string_view text, const Vocabulary& vocabulary) {
  Expression expression;
  expression.root_ = std::make_shared<const Term>(ParseTerm(text, vocabulary));
  expression.calls_status_ = CallsStatus(*expression.root_);
  return expression;
}

Value Expression::Evaluate(const Context& context) const { return EvaluateTerm(*root_, context); }

std::vector<Reference> Expression::References() const {
  std::vector<Reference> references;
  CollectReferences(*root_, true, references);
  return references;
}

const Value* Expression::AsLiteral() const { return root_->kind == Term::kLiteral ? &root_->value : nullptr; }

}  // namespace weft::expr
