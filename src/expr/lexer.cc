#include "expr/lexer.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "weft/base/text.h"
#include "weft/expr/expression.h"

namespace weft::expr {
namespace {

constexpr std::string_view kWordEnds = ".()[],!<>=&| \t\r\n";
constexpr std::array<std::string_view, 16> kSymbols = {"==", "!=", "<=", ">=", "&&", "||", "(", ")",
                                                       "[",  "]",  ",",  ".",  "!",  "<",  ">", "*"};

bool IsName(std::string_view word) {
  const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return (std::isalpha(static_cast<unsigned char>(word[0])) != 0 || word[0] == '_') &&
         std::ranges::all_of(word, is_part);
}

SyntaxError UnknownWord(std::string_view word, size_t offset) {
  std::string_view advice;
  if (word[0] == '"') advice = "; strings in an expression take single quotes";
  if (word[0] == '=') advice = "; did you mean '=='?";
  if (word[0] == '&') advice = "; did you mean '&&'?";
  if (word[0] == '|') advice = "; did you mean '||'?";
  if (word.starts_with("${{")) advice = "; expressions do not nest, so leave out the inner ${{ }}";
  if (word == "+" || word == "-" || word == "/") advice = "; expressions have no arithmetic";
  if (word[0] == '?') advice = "; write a choice as case(CONDITION, A, B)";
  return {offset, fmt::format("unexpected '{:.60}' in the expression{}", word, advice)};
}

Token ReadString(std::string_view rest, size_t offset) {
  size_t end = 0;
  do {
    end = rest.find('\'', end + 1);
    if (end == std::string_view::npos) throw SyntaxError(offset, "this string has no closing quote");
  } while (rest.substr(++end).starts_with('\''));
  return {Token::kLiteral, rest.substr(0, end), offset, ReplaceAll(rest.substr(1, end - 2), "''", "'")};
}

Token ReadNumber(std::string_view rest, size_t offset) {
  const std::string_view word = rest.substr(0, rest.find_first_of(kWordEnds.substr(1)));
  const double number = ParseNumber(word);
  if (std::isnan(number)) throw UnknownWord(word, offset);
  return {Token::kLiteral, word, offset, number};
}

Token ReadWord(std::string_view rest, size_t offset, bool after_dot) {
  const std::string_view word = rest.substr(0, rest.find_first_of(kWordEnds, 1));
  if (!IsName(word)) throw UnknownWord(word, offset);
  if (!after_dot) {
    if (word == "null") return {Token::kLiteral, word, offset};
    if (word == "true" || word == "false") return {Token::kLiteral, word, offset, word == "true"};
    if (word == "NaN" || word == "Infinity") return {Token::kLiteral, word, offset, ParseNumber(word)};
  }
  return {Token::kName, word, offset};
}

Token ReadToken(std::string_view rest, size_t offset, const Token& previous) {
  const char first = rest[0];
  const bool after_operand =
      previous.kind == Token::kName || previous.text == ")" || previous.text == "]" || previous.text == "*";
  if (first == '\'') return ReadString(rest, offset);
  if ((first >= '0' && first <= '9') || first == '-' || first == '+' || (first == '.' && !after_operand)) {
    return ReadNumber(rest, offset);
  }
  for (const std::string_view symbol : kSymbols) {
    if (rest.starts_with(symbol)) return {Token::kSymbol, symbol, offset};
  }
  return ReadWord(rest, offset, previous.text == ".");
}

}  // namespace

std::vector<Token> Tokenize(std::string_view text) {
  const Token start;
  std::vector<Token> tokens;
  size_t end = 0;
  for (size_t offset = 0; (offset = text.find_first_not_of(" \t\r\n", end)) != std::string_view::npos;) {
    tokens.push_back(ReadToken(text.substr(offset), offset, tokens.empty() ? start : tokens.back()));
    end = offset + tokens.back().text.size();
  }
  tokens.push_back({Token::kEnd, "", end});
  return tokens;
}

}  // namespace weft::expr
