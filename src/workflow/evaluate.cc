#include "weft/workflow/evaluate.h"

#include <algorithm>

#include "weft/workflow/schema.h"
#include "workflow/insert_key.h"

namespace weft::workflow {
namespace {

template <typename Action>
auto Blaming(const Node& node, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw InvalidFile({node.Fault(error.what(), node.expression->parts()[0].offset + 1)});
  }
}

expr::Value EvaluateExpression(const Node& node, const expr::Context& context) {
  return Blaming(node, [&] { return node.expression->Evaluate(context); });
}

expr::Array EvaluateItems(const Node& list, const expr::Context& context) {
  expr::Array items;
  for (const Node& item : list.items) {
    if (!item.expression) {
      items.push_back(Evaluate(&item, context));
    } else if (const expr::Value value = EvaluateExpression(item, context); value.kind() == expr::Value::kArray) {
      for (const expr::Value& spliced : value.items()) items.push_back(Conform(spliced, item));
    } else {
      items.push_back(Conform(value, item));
    }
  }
  return items;
}

expr::Object EvaluateEntries(const Node& mapping, const expr::Context& context) {
  expr::Object members;
  for (const auto& [key, value] : mapping.entries) {
    if (IsInsertKey(key)) {
      members.Merge(Evaluate(&value, context).members());
    } else {
      members.Set(EvaluateText(&key, context), Evaluate(&value, context));
    }
  }
  return members;
}

}  // namespace

expr::Value Evaluate(const Node* node, const expr::Context& context) {
  if (node == nullptr) return {};
  if (node->expression) return Conform(EvaluateExpression(*node, context), *node);
  if (node->kind == Node::Kind::kArray) return EvaluateItems(*node, context);
  if (node->kind == Node::Kind::kObject) return EvaluateEntries(*node, context);
  return node->scalar;
}

bool Holds(const Node* condition, const expr::Context& context) {
  if (condition == nullptr) return context.status.success;
  return Blaming(*condition, [&] { return condition->expression->Holds(context); });
}

std::optional<Duration> EvaluateMinutes(const Node* node, const expr::Context& context) {
  const double minutes = Evaluate(node, context).ToNumber();
  return minutes > 0 ? std::optional(FromSeconds(minutes * 60)) : std::nullopt;
}

void ForEachReference(const Node* node, const std::function<void(const Node&, const expr::Reference&)>& visit) {
  if (node == nullptr) return;
  for (const Node& item : node->items) ForEachReference(&item, visit);
  for (const auto& [key, value] : node->entries) {
    ForEachReference(&key, visit);
    ForEachReference(&value, visit);
  }
  if (!node->expression) return;
  for (const expr::Template::Part& part : node->expression->parts()) {
    for (expr::Reference& reference : part.expression.References()) {
      reference.offset += part.offset;
      visit(*node, reference);
    }
  }
}

bool ReadsOnly(const Node* node, std::initializer_list<std::string_view> contexts) {
  bool only = true;
  ForEachReference(node, [&](const Node& /*place*/, const expr::Reference& reference) {
    only = only && std::ranges::find(contexts, ToLower(reference.path[0])) != contexts.end();
  });
  return only;
}

}  // namespace weft::workflow
