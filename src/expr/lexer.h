#pragma once

#include <string_view>
#include <vector>

#include "weft/expr/value.h"

namespace weft::expr {

struct Token {
  enum Kind { kSymbol, kName, kLiteral, kEnd };
  Kind kind = kEnd;
  std::string_view text;
  size_t offset = 0;
  Value value;
};

/// The tokens of `text`, and a last one of kind kEnd. Throws SyntaxError.
std::vector<Token> Tokenize(std::string_view text);

}  // namespace weft::expr
