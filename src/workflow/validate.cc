#include <algorithm>
#include <cmath>
#include <set>

#include "weft/base/files.h"
#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"
#include "weft/workflow/schema.h"
#include "workflow/insert_key.h"

namespace weft::workflow {
namespace {

using Kind = Node::Kind;

bool Takes(const Schema& schema, Kind kind) { return (schema.scalars & (1U << kind)) != 0; }

std::string DescribeWanted(const Schema& schema) {
  std::vector<std::string> forms;
  for (const std::string& choice : schema.choices) forms.push_back(fmt::format("'{}'", choice));
  for (const Kind kind : {Kind::kString, Kind::kNumber, Kind::kBoolean}) {
    if (Takes(schema, kind) && (kind != Kind::kString || forms.empty())) forms.emplace_back(expr::Describe(kind));
  }
  if (schema.items) forms.emplace_back("a list");
  if (!schema.shapes.empty()) forms.emplace_back("a mapping");
  return forms.empty() ? "empty" : ListInWords(forms, "or", 8);
}

const Schema::Property* FindProperty(const Schema::Shape& shape, std::string_view key) {
  const auto found = std::ranges::find(shape.properties, key, &Schema::Property::key);
  return found != shape.properties.end() ? &*found : nullptr;
}

class Validator {
 public:
  Validator(Diagnostics& diagnostics, bool strings_are_data) : diagnostics_(diagnostics), data_(strings_are_data) {}

  // `owner` is the key above the node, or the node itself.
  void Check(Node& node, const Schema& schema, const expr::Vocabulary* vocabulary, const Node& owner,
             const std::string& label) {
    if (node.faulty || schema.prose) return;
    if (schema.vocabulary) vocabulary = &*schema.vocabulary;
    const size_t earlier_errors = diagnostics_.error_count();
    if (node.kind == Kind::kObject && (schema.anything || !schema.shapes.empty())) {
      CheckMapping(node, schema, vocabulary, owner);
    } else if (node.kind == Kind::kArray && (schema.anything || schema.items)) {
      const std::string item_label = "an item of " + label;
      for (Node& item : node.items) Check(item, schema.anything ? schema : *schema.items, vocabulary, item, item_label);
    } else if (node.kind >= Kind::kArray) {
      Mismatch(node, schema, label);
    } else if (!ParseExpressions(node, schema, vocabulary, label)) {
      CheckScalar(node, schema, label);
    }
    node.faulty = diagnostics_.error_count() > earlier_errors || std::ranges::any_of(node.items, &Node::faulty) ||
                  std::ranges::any_of(node.entries, [](const Entry& entry) { return entry.value.faulty; });
  }

 private:
  void Mismatch(const Node& node, const Schema& schema, const std::string& label) {
    const bool is_word = node.kind != Kind::kNull && node.kind < Kind::kArray;
    std::string found = is_word ? fmt::format("'{:.60}'", node.text()) : std::string(expr::Describe(node.kind));
    if (node.kind == Kind::kNull) found = "empty";
    std::string advice = DidYouMean(node.text(), schema.choices);
    if (is_word && schema.items && schema.scalars == 0 && !data_)
      advice = fmt::format("; did you mean [{:.60}]?", node.text());
    if (node.kind == Kind::kString && Takes(schema, Kind::kNumber) && std::isfinite(expr::ParseNumber(node.text())) &&
        !node.text().empty())
      advice = "; it is text, as in quotes";
    if (node.kind == Kind::kObject && schema.items && !data_) advice = "; start each item with '- '";
    diagnostics_.Add(node.Fault(fmt::format("{} must be {}, not {}{}", label, DescribeWanted(schema), found, advice)));
  }

  // False if the node is plain text.
  bool ParseExpressions(Node& node, const Schema& schema, const expr::Vocabulary* vocabulary,
                        const std::string& label) {
    if (data_ || (!schema.condition && !expr::Template::HasExpression(node.scalar.text()))) return false;
    const expr::Vocabulary nothing;
    const auto parse = schema.condition ? expr::Template::ParseCondition : expr::Template::Parse;
    std::vector<expr::SyntaxError> faults;
    auto parsed = parse(node.text(), vocabulary != nullptr ? *vocabulary : nothing, faults);
    const expr::Expression* lone = parsed ? parsed->AsLone() : nullptr;
    const expr::Value* literal = lone != nullptr ? lone->AsLiteral() : nullptr;
    if (literal != nullptr && literal->kind() == Kind::kString && !schema.condition) {
      node.scalar = *literal;
      return false;
    }
    if (vocabulary == nullptr) {
      diagnostics_.Add(node.Fault(fmt::format("{} cannot hold an expression", label), node.text().find("${{")));
      return true;
    }
    for (const auto& fault : faults) diagnostics_.Add(node.Fault(fault.what(), fault.offset()));
    if (parsed) node.expression = std::make_shared<const expr::Template>(std::move(*parsed));
    node.schema = &schema;
    return true;
  }

  void CheckRange(const Node& node, std::pair<double, double> range, const std::string& label) {
    if (const double number = node.scalar.ToNumber(); number >= range.first && number <= range.second) return;
    diagnostics_.Add(node.Fault(fmt::format("{} must be from {:.10g} to {:.10g}", label, range.first, range.second)));
  }

  void CheckScalar(Node& node, const Schema& schema, const std::string& label) {
    const bool becomes_text = schema.anything || Takes(schema, Kind::kString);
    if (becomes_text && !node.typed.empty() && node.typed != node.text() && diagnostics_.wants_warnings()) {
      diagnostics_.Add(node.Warning(
          fmt::format("{0} is a number here, and reads as {1}; write \"{0}\" to keep it", node.typed, node.text())));
    }
    if (schema.range && node.kind == Kind::kNumber) CheckRange(node, *schema.range, label);
    if (schema.anything || (node.kind != Kind::kString && Takes(schema, node.kind))) return;
    const std::string text = data_ && !node.typed.empty() ? node.typed : node.text();  // settings keep "3.10"
    const bool allowed = schema.choices.empty() || std::ranges::find(schema.choices, text) != schema.choices.end();
    if (!becomes_text || !allowed) return Mismatch(node, schema, label);
    if (schema.non_empty && text.empty()) diagnostics_.Add(node.Fault(label + " must not be empty"));
    node.scalar = text;
    node.kind = Kind::kString;
  }

  static const Schema::Shape& ChooseShape(const Node& node, const Schema& schema) {
    return *std::ranges::max_element(schema.shapes, {}, [&](const Schema::Shape& shape) {
      const bool selected = !shape.properties.empty() && node.Find(shape.properties[0].key) != nullptr;
      const auto fits = [&](const Entry& entry) { return FindProperty(shape, entry.key.scalar.text()) != nullptr; };
      return std::pair(selected, selected ? 0 : std::ranges::count_if(node.entries, fits));
    });
  }

  // Returns the message's advice, which names the key that was probably meant.
  std::string UnknownKey(const Node& key, const Schema& schema, const Schema::Shape& shape) {
    std::vector<std::string> known;
    known.reserve(shape.properties.size());
    for (const auto& property : shape.properties) known.push_back(property.key);
    std::string advice = DidYouMean(key.text(), known);
    for (const Schema::Shape& other : schema.shapes) {
      if (FindProperty(other, key.text()) != nullptr) {
        advice = fmt::format("; that is for {}", other.what);
        break;
      }
      if (advice.empty() && !other.properties.empty()) advice = DidYouMean(key.text(), {other.properties[0].key});
    }
    if (key.text() == "<<") advice = "; workflows take aliases, but not merge keys";
    if (advice.empty()) advice = "; it takes " + ListInWords(known, "and", 20);
    diagnostics_.Add(key.Fault(fmt::format("{} has no key '{:.60}'{}", shape.what, key.text(), advice)));
    return advice;
  }

  void CheckMapping(Node& node, const Schema& schema, const expr::Vocabulary* vocabulary, const Node& owner) {
    static const Schema::Ptr kKey = schema::Word();
    static const Schema::Ptr kAnything = schema::Anything();
    static const Schema::Shape kAnyShape{.others = kAnything};
    const Schema::Shape& shape = schema.anything ? kAnyShape : ChooseShape(node, schema);
    std::string advice_given;
    bool keys_are_computed = false;
    for (auto& [key, value] : node.entries) {
      const bool inserts = vocabulary != nullptr && !data_ && IsInsertKey(key);
      if (!inserts) Check(key, *kKey, vocabulary, key, "a key");
      const Schema::Property* property = FindProperty(shape, key.scalar.text());
      const Schema* wanted = property != nullptr ? property->value.get() : shape.others.get();
      if (inserts || key.expression) {
        keys_are_computed = true;
        wanted = inserts ? &schema : wanted != nullptr ? wanted : kAnything.get();
      }
      if (wanted != nullptr) {
        Check(value, *wanted, vocabulary, key, fmt::format("'{:.60}'", key.text()));
      } else if (!key.faulty) {
        advice_given += UnknownKey(key, schema, shape);
      }
    }
    if (!keys_are_computed) CheckRequired(node, schema, shape, owner, advice_given);
  }

  void CheckRequired(const Node& node, const Schema& schema, const Schema::Shape& shape, const Node& owner,
                     const std::string& advice_given) {
    for (const Schema::Property& property : shape.properties) {
      if (!property.required || node.Find(property.key) != nullptr) continue;
      std::vector<std::string> wanted = {fmt::format("'{}'", property.key)};
      if (&property == shape.properties.data() && schema.shapes.size() > 1) {
        wanted = {fmt::format("'{}'", schema.shapes[0].properties[0].key),
                  fmt::format("'{}'", schema.shapes[1].properties[0].key)};
      }
      const auto was_suggested = [&](const std::string& key) { return advice_given.find(key) != std::string::npos; };
      if (std::ranges::any_of(wanted, was_suggested)) continue;
      diagnostics_.Add(owner.Fault(fmt::format("{} is missing here", ListInWords(wanted, "or"))));
    }
  }

  Diagnostics& diagnostics_;
  const bool data_;
};

Node NodeOf(const expr::Value& value, const Node& origin) {
  Node node{.kind = value.kind(), .source = origin.source, .offset = origin.offset};
  if (value.is_scalar()) node.scalar = value;
  for (const expr::Value& item : value.items()) node.items.push_back(NodeOf(item, origin));
  for (const auto& [key, member] : value.members())
    node.entries.push_back({NodeOf(key, origin), NodeOf(member, origin)});
  return node;
}

}  // namespace

void Validate(Node& node, const Schema& schema, Diagnostics& diagnostics) {
  Validator(diagnostics, false).Check(node, schema, nullptr, node, "the file");
}

expr::Value Conform(const expr::Value& value, const Node& origin) {
  const Schema& schema = *origin.schema;
  const bool plainly_fits = Takes(schema, value.kind()) && schema.choices.empty() && !schema.non_empty;
  if (schema.anything || plainly_fits) return value;
  Node node = NodeOf(value, origin);
  Diagnostics diagnostics;
  Validator(diagnostics, true).Check(node, schema, nullptr, node, "this expression's value");
  diagnostics.ThrowIfErrors();
  return Evaluate(&node, {});
}

std::unique_ptr<Document> ReadSettings(std::string name, std::string_view bytes, const Schema& schema) {
  Diagnostics diagnostics;
  auto document = ReadYaml(std::move(name), bytes, diagnostics);
  if (document->root.kind == Kind::kNull) document->root.kind = Kind::kObject;
  Validator(diagnostics, true).Check(document->root, schema, nullptr, document->root, "the file");
  diagnostics.ThrowIfErrors();
  return document;
}

}  // namespace weft::workflow
