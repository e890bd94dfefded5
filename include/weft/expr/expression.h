#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "weft/base/error.h"
#include "weft/expr/value.h"

namespace weft::expr {

/// Every context that a workflow has somewhere.
const std::vector<std::string>& ContextNames();

/// What an expression may name where it stands.
struct Vocabulary {
  enum StatusFunctions {
    kNone,
    kOfSteps,  ///< success(), failure(), cancelled() and always()
    kOfJobs,   ///< The same, and the first two may name jobs.
  };
  std::vector<std::string> contexts;
  StatusFunctions status = kNone;
  bool hash_files = false;
};

/// The answers to the status functions.
struct Status {
  bool success = true;
  bool failure = false;
  bool cancelled = false;
};

/// What an expression is evaluated against. A context that is missing reads as null.
struct Context {
  Object values;
  Status status;
  std::function<std::string(const std::vector<std::string>& patterns)> hash_files;
};

/// A fault in an expression's text.
class SyntaxError : public Error {
 public:
  SyntaxError(size_t offset, const std::string& message) : Error(kInvalid, "{}", message), offset_(offset) {}

  /// Bytes into the text that was parsed.
  size_t offset() const { return offset_; }

 private:
  size_t offset_;
};

/// A read of a context, such as {"matrix", "host", "arch"}. A part that is computed or a filter is "*".
struct Reference {
  std::vector<std::string> path;
  size_t offset = 0;
  bool reaches_result = false;  ///< Its text can end up in the expression's value, and is not merely tested.
};

struct Term;

/// What stands between `${{` and `}}`: parsed once, and then evaluated any number of times on any thread.
class Expression {
 public:
  /// Throws SyntaxError. Empty text is `null`.
  static Expression Parse(std::string_view text, const Vocabulary& vocabulary);

  /// Throws Error when a function is given what it cannot take.
  Value Evaluate(const Context& context) const;

  bool calls_status() const { return calls_status_; }

  std::vector<Reference> References() const;

  /// Its value, if it is nothing but a literal.
  const Value* AsLiteral() const;

 private:
  std::shared_ptr<const Term> root_;
  bool calls_status_ = false;
};

}  // namespace weft::expr
