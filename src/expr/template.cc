#include "weft/expr/template.h"

#include <algorithm>

#include "expr/functions.h"
#include "weft/base/text.h"

namespace weft::expr {
namespace {

size_t FindClosingBraces(std::string_view text, size_t from) {
  bool in_string = false;
  for (size_t i = from; i + 1 < text.size(); ++i) {
    if (text[i] == '\'') in_string = !in_string;
    if (!in_string && text[i] == '}' && text[i + 1] == '}') return i;
  }
  return std::string_view::npos;
}

std::optional<Expression> ParseAt(std::string_view text, size_t offset, const Vocabulary& vocabulary,
                                  std::vector<SyntaxError>& faults) {
  try {
    if (Trim(text).empty()) throw SyntaxError(0, "${{ }} holds no expression");
    return Expression::Parse(text, vocabulary);
  } catch (const SyntaxError& fault) {
    faults.emplace_back(offset + fault.offset(), fault.what());
    return std::nullopt;
  }
}

}  // namespace

std::optional<Template> Template::Parse(std::string_view text, const Vocabulary& vocabulary,
                                        std::vector<SyntaxError>& faults) {
  const size_t earlier_faults = faults.size();
  Template parsed;
  size_t done = 0;
  for (size_t open = 0; (open = text.find("${{", done)) != std::string_view::npos;) {
    const size_t start = open + 3;
    const size_t close = FindClosingBraces(text, start);
    if (close == std::string_view::npos) {
      const bool hidden_by_quote = text.find("}}", start) != std::string_view::npos;
      faults.emplace_back(
          open, hidden_by_quote ? "a string in this expression has no closing quote" : "this ${{ has no closing }}");
      break;
    }
    if (auto expression = ParseAt(text.substr(start, close - start), start, vocabulary, faults)) {
      parsed.parts_.push_back({std::string(text.substr(done, open - done)), std::move(*expression), start});
    }
    done = close + 2;
  }
  if (faults.size() > earlier_faults) return std::nullopt;
  parsed.after_ = text.substr(done);
  return parsed;
}

std::optional<Template> Template::ParseCondition(std::string_view text, const Vocabulary& vocabulary,
                                                 std::vector<SyntaxError>& faults) {
  if (HasExpression(text)) return Parse(text, vocabulary, faults);
  auto expression = ParseAt(Trim(text).empty() ? "success()" : text, 0, vocabulary, faults);
  if (!expression) return std::nullopt;
  Template parsed;
  parsed.parts_.push_back({"", std::move(*expression)});
  return parsed;
}

const Expression* Template::AsLone() const {
  return parts_.size() == 1 && parts_[0].before.empty() && after_.empty() ? &parts_[0].expression : nullptr;
}

Value Template::Evaluate(const Context& context) const {
  if (const Expression* lone = AsLone()) return lone->Evaluate(context);
  std::string text;
  for (const Part& part : parts_) {
    text += part.before;
    AppendWithinLimit(text, part.expression.Evaluate(context).ToString());
  }
  return text + after_;
}

bool Template::calls_status() const {
  return std::ranges::any_of(parts_, &Expression::calls_status, &Part::expression);
}

bool Template::Holds(const Context& context) const {
  return (calls_status() || context.status.success) && Evaluate(context).Truthy();
}

}  // namespace weft::expr
