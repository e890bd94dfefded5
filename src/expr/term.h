#pragma once

#include <string_view>
#include <vector>

#include "weft/expr/expression.h"

namespace weft::expr {

struct Function;

/// A node of a parsed expression.
struct Term {
  enum Kind {
    kLiteral,
    kContext,  ///< `value` is its name
    kIndex,    ///< operands[0][operands[1]]
    kFilter,   ///< operands[0].*
    kCall,
    kNot,
    kAnd,
    kOr,
    kEqual,
    kNotEqual,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
  };
  Kind kind = kLiteral;
  size_t offset = 0;
  Value value;
  std::vector<Term> operands;
  const Function* function = nullptr;
};

/// Throws SyntaxError.
Term ParseTerm(std::string_view text, const Vocabulary& vocabulary);

Value EvaluateTerm(const Term& term, const Context& context);

}  // namespace weft::expr
