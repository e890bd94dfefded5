#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/workflow/yaml.h"

namespace weft::workflow {

/// What may stand at a place in a file. Make one with the functions in `schema`, and join choices with `|`.
struct Schema {
  using Ptr = std::shared_ptr<const Schema>;

  struct Property {
    std::string key;
    Ptr value;
    bool required = false;
  };

  /// One form of mapping. Among several, the first whose first property is present is the one meant.
  struct Shape {
    std::string what;  ///< "a job", for messages
    std::vector<Property> properties;
    Ptr others;  ///< For keys that the user chooses; null if there are none.
  };

  unsigned scalars = 0;  ///< A bit for each Value::Kind. Where a string is wanted, other scalars become one.
  bool anything = false;
  bool prose = false;  ///< For people only, and so not looked at.
  bool non_empty = false;
  bool condition = false;                          ///< An `if`.
  std::vector<std::string> choices;                ///< If any, the only strings allowed.
  std::optional<std::pair<double, double>> range;  ///< Of a number.
  Ptr items;
  std::vector<Shape> shapes;
  std::optional<expr::Vocabulary> vocabulary;  ///< Allows expressions here and below.
};

namespace schema {

using Ptr = Schema::Ptr;
constexpr bool kRequired = true;

Ptr Anything();
Ptr Prose();
Ptr Null();
Ptr Boolean();
Ptr Number();
Ptr Number(double least, double most);
Ptr String();
Ptr Word();  ///< A string that is not empty.
Ptr Choice(std::vector<std::string> choices);
Ptr ListOf(Ptr items);
Ptr OneOrMore(const Ptr& item);
Ptr MapOf(Ptr values);
Ptr Mapping(std::string what, std::vector<Schema::Property> properties, Ptr others = nullptr);
Ptr WithExpressions(expr::Vocabulary vocabulary, const Ptr& plain);
Ptr Condition(expr::Vocabulary vocabulary);

}  // namespace schema

Schema::Ptr operator|(const Schema::Ptr& left, const Schema::Ptr& right);

/// Reports where `node` does not fit, turns scalars into strings where those are wanted, and parses expressions.
/// REQUIRES: `schema` outlives `node`.
void Validate(Node& node, const Schema& schema, Diagnostics& diagnostics);

/// The same for what the expression at `origin` gave, whose strings are data. Throws InvalidFile.
expr::Value Conform(const expr::Value& value, const Node& origin);

/// Reads and validates a file whose values hold no expressions, such as settings. An empty file is an empty mapping.
/// Throws InvalidFile.
std::unique_ptr<Document> ReadSettings(std::string name, std::string_view bytes, const Schema& schema);

inline std::unique_ptr<Document> ReadSettingsFile(const std::string& path, const Schema& schema) {
  return ReadSettings(path, ReadYamlBytes(path), schema);
}

}  // namespace weft::workflow
