#include "expr/functions.h"
#include "expr/term.h"

namespace weft::expr {
namespace {

const Value* Lookup(const Value& container, const Value& key) {
  if (container.kind() == Value::kObject) {
    if (key.kind() == Value::kString) return container.members().Find(key.text());
    return key.is_scalar() ? container.members().Find(key.ToString()) : nullptr;
  }
  const double index = key.ToNumber();
  const Array& items = container.items();
  return index >= 0 && index < static_cast<double>(items.size()) ? &items[static_cast<size_t>(index)] : nullptr;
}

// After a `.*`, each further index applies to every item.
bool IsFiltered(const Term& term) {
  return term.kind == Term::kFilter || (term.kind == Term::kIndex && IsFiltered(term.operands[0]));
}

Value EvaluateIndex(const Term& term, const Context& context) {
  const Value base = EvaluateTerm(term.operands[0], context);
  const Value key = EvaluateTerm(term.operands[1], context);
  if (!IsFiltered(term.operands[0])) {
    const Value* found = Lookup(base, key);
    return found != nullptr ? *found : Value();
  }
  Array picked;
  for (const Value& item : base.items()) {
    if (const Value* found = Lookup(item, key)) picked.push_back(*found);
  }
  return picked;
}

Value EvaluateFilter(const Term& term, const Context& context) {
  const Value base = EvaluateTerm(term.operands[0], context);
  Array children;
  const auto add_children = [&](const Value& parent) {
    children.insert(children.end(), parent.items().begin(), parent.items().end());
    for (const auto& [key, member] : parent.members()) children.push_back(member);
  };
  if (IsFiltered(term.operands[0])) {
    for (const Value& item : base.items()) add_children(item);
  } else {
    add_children(base);
  }
  return children;
}

Value EvaluateChain(const Term& term, const Context& context) {
  Value last;
  for (const Term& operand : term.operands) {
    last = EvaluateTerm(operand, context);
    if (last.Truthy() == (term.kind == Term::kOr)) break;
  }
  return last;
}

bool Compare(Term::Kind kind, const Value& left, const Value& right) {
  switch (kind) {
    case Term::kEqual:
      return LooselyEqual(left, right);
    case Term::kNotEqual:
      return !LooselyEqual(left, right);
    case Term::kLess:
      return LooselyLess(left, right);
    case Term::kLessOrEqual:
      return LooselyLess(left, right) || LooselyEqual(left, right);
    default:
      return Compare(kind == Term::kGreater ? Term::kLess : Term::kLessOrEqual, right, left);
  }
}

}  // namespace

Value EvaluateTerm(const Term& term, const Context& context) {
  switch (term.kind) {
    case Term::kLiteral:
      return term.value;
    case Term::kContext: {
      const Value* found = context.values.Find(term.value.text());
      return found != nullptr ? *found : Value();
    }
    case Term::kIndex:
      return EvaluateIndex(term, context);
    case Term::kFilter:
      return EvaluateFilter(term, context);
    case Term::kCall:
      return term.function->call({term.operands, context});
    case Term::kNot:
      return !EvaluateTerm(term.operands[0], context).Truthy();
    case Term::kAnd:
    case Term::kOr:
      return EvaluateChain(term, context);
    default:
      return Compare(term.kind, EvaluateTerm(term.operands[0], context), EvaluateTerm(term.operands[1], context));
  }
}

}  // namespace weft::expr
