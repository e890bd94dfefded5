#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "expr/lexer.h"
#include "expr/term.h"

namespace weft::expr {

/// A call's arguments, each evaluated only when the function asks for it.
struct Arguments {
  const std::vector<Term>& terms;
  const Context& context;

  size_t size() const { return terms.size(); }
  Value operator[](size_t index) const { return EvaluateTerm(terms[index], context); }
};

struct Function {
  enum Role {
    kTest,    ///< Answers true or false.
    kText,    ///< Its arguments' text can reach its result.
    kStatus,  ///< Only in an `if`.
    kFiles,   ///< Only in a step.
  };
  std::string_view name;
  Role role;
  size_t least_arguments;
  size_t most_arguments;
  Value (*call)(const Arguments&);
};

/// Throws SyntaxError unless `name` may be called here with that many arguments.
const Function& FindFunction(const Token& name, size_t arguments, const Vocabulary& vocabulary);

/// Appends, or throws if that would pass the limit on values.
void AppendWithinLimit(std::string& text, std::string_view more);

}  // namespace weft::expr
