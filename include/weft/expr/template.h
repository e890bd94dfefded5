#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/expr/expression.h"

namespace weft::expr {

/// Text with `${{ }}` in it.
class Template {
 public:
  /// An expression, and the plain text before it.
  struct Part {
    std::string before;
    Expression expression;
    size_t offset = 0;  ///< Of the expression's text within the template's.
  };

  static bool HasExpression(std::string_view text) { return text.find("${{") != std::string_view::npos; }

  /// Adds a fault for each expression that is wrong, with its offset in `text`, and then returns nothing.
  static std::optional<Template> Parse(std::string_view text, const Vocabulary& vocabulary,
                                       std::vector<SyntaxError>& faults);

  /// An `if`, where `${{ }}` may be left out.
  static std::optional<Template> ParseCondition(std::string_view text, const Vocabulary& vocabulary,
                                                std::vector<SyntaxError>& faults);

  /// A lone expression keeps its value's kind. With any text around it, the value is a string.
  Value Evaluate(const Context& context) const;

  /// As an `if`: unless it calls a status function, it also needs success().
  bool Holds(const Context& context) const;

  bool calls_status() const;
  const Expression* AsLone() const;
  const std::vector<Part>& parts() const { return parts_; }

 private:
  std::vector<Part> parts_;
  std::string after_;
};

}  // namespace weft::expr
