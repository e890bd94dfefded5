#include "weft/workflow/schema.h"

namespace weft::workflow {
namespace {

Schema::Ptr Share(Schema schema) { return std::make_shared<const Schema>(std::move(schema)); }
constexpr unsigned kStringBit = 1U << expr::Value::kString;

}  // namespace

namespace schema {

Ptr Anything() { return Share({.anything = true}); }
Ptr Prose() { return Share({.prose = true}); }
Ptr Null() { return Share({.scalars = 1U << expr::Value::kNull}); }
Ptr Boolean() { return Share({.scalars = 1U << expr::Value::kBoolean}); }
Ptr Number() { return Share({.scalars = 1U << expr::Value::kNumber}); }
Ptr Number(double least, double most) {
  return Share({.scalars = 1U << expr::Value::kNumber, .range = {{least, most}}});
}
Ptr String() { return Share({.scalars = kStringBit}); }
Ptr Word() { return Share({.scalars = kStringBit, .non_empty = true}); }
Ptr Choice(std::vector<std::string> choices) { return Share({.scalars = kStringBit, .choices = std::move(choices)}); }
Ptr ListOf(Ptr items) { return Share({.items = std::move(items)}); }
Ptr OneOrMore(const Ptr& item) { return item | ListOf(item); }
Ptr MapOf(Ptr values) { return Mapping("", {}, std::move(values)); }

Ptr Mapping(std::string what, std::vector<Schema::Property> properties, Ptr others) {
  return Share({.shapes = {{std::move(what), std::move(properties), std::move(others)}}});
}

Ptr WithExpressions(expr::Vocabulary vocabulary, const Ptr& plain) {
  Schema schema = *plain;
  schema.vocabulary = std::move(vocabulary);
  return Share(std::move(schema));
}

Ptr Condition(expr::Vocabulary vocabulary) {
  return Share({.scalars = kStringBit, .condition = true, .vocabulary = std::move(vocabulary)});
}

}  // namespace schema

Schema::Ptr operator|(const Schema::Ptr& left, const Schema::Ptr& right) {
  Schema either = *left;
  either.scalars |= right->scalars;
  either.non_empty |= right->non_empty;
  either.choices.insert(either.choices.end(), right->choices.begin(), right->choices.end());
  either.shapes.insert(either.shapes.end(), right->shapes.begin(), right->shapes.end());
  if (right->items) either.items = right->items;
  return Share(std::move(either));
}

}  // namespace weft::workflow
