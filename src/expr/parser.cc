#include <algorithm>
#include <array>
#include <span>

#include "expr/functions.h"
#include "expr/lexer.h"
#include "expr/term.h"
#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::expr {
namespace {

struct Operator {
  std::string_view symbol;
  Term::Kind kind;
  int level;
};

// From the loosest level to the tightest.
constexpr std::array<Operator, 8> kOperators = {{{"||", Term::kOr, 0},
                                                 {"&&", Term::kAnd, 1},
                                                 {"==", Term::kEqual, 2},
                                                 {"!=", Term::kNotEqual, 2},
                                                 {"<", Term::kLess, 3},
                                                 {"<=", Term::kLessOrEqual, 3},
                                                 {">", Term::kGreater, 3},
                                                 {">=", Term::kGreaterOrEqual, 3}}};
constexpr int kUnaryLevel = 4;

Term Wrap(Term::Kind kind, Term operand) {
  Term term{.kind = kind, .offset = operand.offset};
  term.operands.push_back(std::move(operand));
  return term;
}

class Parser {
 public:
  Parser(std::string_view text, const Vocabulary& vocabulary) : tokens_(Tokenize(text)), vocabulary_(vocabulary) {}

  Term ParseAll() {
    if (Peek().kind == Token::kEnd) return {};
    Term term = ParseNested(0);
    if (Peek().kind != Token::kEnd) throw Unexpected("an operator");
    return term;
  }

 private:
  const Token& Peek() const { return tokens_[next_]; }

  bool Accept(std::string_view symbol) {
    const bool found = Peek().kind == Token::kSymbol && Peek().text == symbol;
    if (found) ++next_;
    return found;
  }

  void Expect(std::string_view symbol) {
    if (!Accept(symbol)) throw Unexpected(fmt::format("'{}'", symbol));
  }

  SyntaxError Unexpected(std::string_view wanted) const {
    if (Peek().kind == Token::kEnd) return {Peek().offset, fmt::format("the expression ends where {} is due", wanted)};
    const std::string word = ToLower(Peek().text);
    const char* advice = word == "and" ? "; did you mean '&&'?" : word == "or" ? "; did you mean '||'?" : "";
    return {Peek().offset, fmt::format("unexpected '{:.60}' where {} is due{}", Peek().text, wanted, advice)};
  }

  int Deeper(int depth) const {
    if (const int most = CurrentLimits().expression_depth; depth >= most) {
      throw SyntaxError(
          Peek().offset,
          fmt::format("the expression is nested past the limit of {} levels ('max_expression_depth')", most));
    }
    return depth + 1;
  }

  Term ParseNested(int depth) { return ParseLevel(0, Deeper(depth)); }

  const Operator* AcceptOperator(int level) {
    for (const Operator& candidate : kOperators) {
      if (candidate.level == level && Accept(candidate.symbol)) return &candidate;
    }
    return nullptr;
  }

  Term ParseLevel(int level, int depth) {
    if (level == kUnaryLevel) {
      return Accept("!") ? Wrap(Term::kNot, ParseLevel(level, Deeper(depth))) : ParsePostfix(depth);
    }
    Term term = ParseLevel(level + 1, depth);
    for (bool first = true; const Operator* found = AcceptOperator(level); first = false) {
      // A chain of && or || is one flat term, however long.
      const bool logical = found->kind == Term::kAnd || found->kind == Term::kOr;
      if (first == logical) depth = Deeper(depth);
      if (first || !logical) term = Wrap(found->kind, std::move(term));
      term.operands.push_back(ParseLevel(level + 1, depth));
    }
    return term;
  }

  Term ParsePostfix(int depth) {
    if (Peek().kind == Token::kLiteral) {
      const Token& token = tokens_[next_++];
      return {.offset = token.offset, .value = token.value};
    }
    Term term = ParseOperand(depth);
    for (bool dot = false; (dot = Accept(".")) || Accept("["); depth = Deeper(depth)) {
      const bool filter = Accept("*");
      term = Wrap(filter ? Term::kFilter : Term::kIndex, std::move(term));
      if (!filter) term.operands.push_back(dot ? ParseProperty() : ParseNested(depth));
      if (!dot) Expect("]");
    }
    return term;
  }

  Term ParseProperty() {
    if (Peek().kind != Token::kName) throw Unexpected("a property's name");
    const Token& name = tokens_[next_++];
    return {.offset = name.offset, .value = name.text};
  }

  Term ParseOperand(int depth) {
    if (Accept("(")) {
      Term term = ParseNested(depth);
      Expect(")");
      return term;
    }
    if (Peek().kind != Token::kName) throw Unexpected("a value");
    const Token& name = tokens_[next_++];
    if (Accept("(")) return ParseCall(name, depth);
    CheckContext(name);
    return {.kind = Term::kContext, .offset = name.offset, .value = name.text};
  }

  Term ParseCall(const Token& name, int depth) {
    Term call{.kind = Term::kCall, .offset = name.offset};
    if (!Accept(")")) {
      do {
        call.operands.push_back(ParseNested(depth));
      } while (Accept(","));
      Expect(")");
    }
    call.function = &FindFunction(name, call.operands.size(), vocabulary_);
    return call;
  }

  void CheckContext(const Token& name) const {
    const auto is_named = [&](const std::string& context) { return EqualsIgnoreCase(context, name.text); };
    const std::vector<std::string>& known = vocabulary_.contexts;
    if (std::ranges::any_of(known, is_named)) return;
    if (std::ranges::any_of(ContextNames(), is_named)) {
      const std::string others = known.empty() ? "" : fmt::format("; only {} can", ListInWords(known));
      throw SyntaxError(name.offset, fmt::format("the context '{}' cannot be read here{}", name.text, others));
    }
    std::string advice = DidYouMean(name.text, known);
    if (advice.empty()) advice = DidYouMean(name.text, {"true", "false", "null"});
    if (advice.empty()) advice = "; if it is a string, put it in single quotes";
    throw SyntaxError(name.offset, fmt::format("unknown context '{:.60}'{}", name.text, advice));
  }

  const std::vector<Token> tokens_;
  const Vocabulary& vocabulary_;
  size_t next_ = 0;
};

}  // namespace

Term ParseTerm(std::string_view text, const Vocabulary& vocabulary) {
  if (const size_t most = CurrentLimits().expression_length; CountCharacters(text) > most) {
    throw SyntaxError(
        0, fmt::format("the expression is longer than the limit of {} characters ('max_expression_length')", most));
  }
  return Parser(text, vocabulary).ParseAll();
}

}  // namespace weft::expr
