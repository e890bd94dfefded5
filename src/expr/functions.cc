#include "expr/functions.h"

#include <algorithm>
#include <array>

#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::expr {
namespace {

constexpr size_t kManyArguments = 255;

template <typename Test>
bool TestStrings(const Value& left, const Value& right, Test test) {
  return left.is_scalar() && right.is_scalar() && test(FoldCase(left.ToString()), FoldCase(right.ToString()));
}

Value Contains(const Arguments& arguments) {
  const Value whole = arguments[0];
  const Value part = arguments[1];
  return std::ranges::any_of(whole.items(), [&](const Value& item) { return LooselyEqual(item, part); }) ||
         TestStrings(whole, part, [](const std::string& a, const std::string& b) {
           return memmem(a.data(), a.size(), b.data(), b.size()) != nullptr;  // linear, unlike find
         });
}

Value StartsWith(const Arguments& arguments) {
  return TestStrings(arguments[0], arguments[1], [](const auto& a, const auto& b) { return a.starts_with(b); });
}

Value EndsWith(const Arguments& arguments) {
  return TestStrings(arguments[0], arguments[1], [](const auto& a, const auto& b) { return a.ends_with(b); });
}

Value Format(const Arguments& arguments) {
  const std::string pattern = arguments[0].ToString();
  std::vector<std::optional<std::string>> filled(arguments.size());
  std::string result;
  std::string_view rest = pattern;
  for (size_t brace = 0; (brace = rest.find_first_of("{}")) != std::string_view::npos;) {
    const bool doubled = brace + 1 < rest.size() && rest[brace + 1] == rest[brace];
    AppendWithinLimit(result, rest.substr(0, brace + (doubled ? 1 : 0)));
    if (doubled) {
      rest.remove_prefix(brace + 2);
      continue;
    }
    const size_t close = rest.find_first_not_of("0123456789", brace + 1);
    const bool closed = rest[brace] == '{' && close != std::string_view::npos && rest[close] == '}';
    const auto index = closed ? ParseInteger(rest.substr(brace + 1, close - brace - 1)) : std::nullopt;
    if (!index) throw Error(Error::kInvalid, "format: '{:.200}' has a stray brace; write it twice to keep it", pattern);
    if (static_cast<size_t>(*index) >= arguments.size() - 1) {
      throw Error(Error::kInvalid, "format: no argument is given for {{{}}} in '{:.200}'", *index, pattern);
    }
    std::optional<std::string>& text = filled[*index + 1];
    if (!text) text = arguments[*index + 1].ToString();
    AppendWithinLimit(result, *text);
    rest.remove_prefix(close + 1);
  }
  AppendWithinLimit(result, rest);
  return result;
}

Value Join(const Arguments& arguments) {
  const Value list = arguments[0];
  if (list.is_scalar()) return list.ToString();
  const Value given = arguments.size() > 1 ? arguments[1] : ",";
  const std::string separator = given.is_scalar() ? given.ToString() : ",";
  std::string result;
  for (const Value& item : list.items()) {
    if (&item != list.items().data()) AppendWithinLimit(result, separator);
    AppendWithinLimit(result, item.ToString());
  }
  return result;
}

Value ToJsonText(const Arguments& arguments) {
  std::string result;
  AppendWithinLimit(result, DumpJson(ToJson(arguments[0]), 2));
  return result;
}

Value FromJsonText(const Arguments& arguments) {
  const std::string text = arguments[0].ToString();
  if (Trim(text).empty()) throw Error(Error::kInvalid, "fromJSON: its argument is empty");
  try {
    return ParseJsonValue(text);
  } catch (const Error& error) {
    throw Error(error.kind(), "fromJSON: {}", error.what());
  }
}

Value Case(const Arguments& arguments) {
  for (size_t i = 0; i + 1 < arguments.size(); i += 2) {
    const Value test = arguments[i];
    if (test.kind() != Value::kBoolean) {
      throw Error(Error::kInvalid, "case: argument {} must be true or false, not {}", i + 1, Describe(test.kind()));
    }
    if (test.Truthy()) return arguments[i + 1];
  }
  return arguments[arguments.size() - 1];
}

Value HashFiles(const Arguments& arguments) {
  if (!arguments.context.hash_files) throw Error(Error::kInvalid, "hashFiles needs a job's workspace");
  std::vector<std::string> patterns;
  for (size_t i = 0; i < arguments.size(); ++i) patterns.push_back(arguments[i].ToString());
  return arguments.context.hash_files(patterns);
}

size_t CountNamedJobs(const Arguments& arguments, std::string_view result) {
  const Value* needs = arguments.context.values.Find("needs");
  size_t count = 0;
  for (size_t i = 0; needs != nullptr && i < arguments.size(); ++i) {
    if ((*needs)[arguments[i].ToString()]["result"].text() == result) ++count;
  }
  return count;
}

Value Success(const Arguments& arguments) {
  const Status& status = arguments.context.status;
  if (arguments.size() == 0) return status.success;
  return !status.cancelled && CountNamedJobs(arguments, "success") == arguments.size();
}

Value Failure(const Arguments& arguments) {
  return arguments.size() == 0 ? arguments.context.status.failure : CountNamedJobs(arguments, "failure") > 0;
}

constexpr std::array<Function, 13> kFunctions = {{
    {"contains", Function::kTest, 2, 2, Contains},
    {"startsWith", Function::kTest, 2, 2, StartsWith},
    {"endsWith", Function::kTest, 2, 2, EndsWith},
    {"format", Function::kText, 1, kManyArguments, Format},
    {"join", Function::kText, 1, 2, Join},
    {"toJSON", Function::kText, 1, 1, ToJsonText},
    {"fromJSON", Function::kText, 1, 1, FromJsonText},
    {"case", Function::kText, 3, kManyArguments, Case},
    {"hashFiles", Function::kFiles, 1, kManyArguments, HashFiles},
    {"success", Function::kStatus, 0, kManyArguments, Success},
    {"failure", Function::kStatus, 0, kManyArguments, Failure},
    {"cancelled", Function::kStatus, 0, 0, [](const Arguments& a) { return Value(a.context.status.cancelled); }},
    {"always", Function::kStatus, 0, 0, [](const Arguments&) { return Value(true); }},
}};

std::string ArityFault(const Function& function, size_t given, const Vocabulary& vocabulary) {
  const bool names_no_jobs = function.role == Function::kStatus && vocabulary.status != Vocabulary::kOfJobs;
  const size_t least = function.least_arguments;
  const size_t most = names_no_jobs ? 0 : function.most_arguments;
  if (given < least || given > most) {
    const char* bound = least == most ? "" : given < least ? "at least " : "at most ";
    return fmt::format("takes {}{}, not {}", bound, Count(given < least ? least : most, "argument"), given);
  }
  return function.call == Case && given % 2 == 0 ? "takes pairs of a test and a value, and then a default" : "";
}

}  // namespace

const Function& FindFunction(const Token& name, size_t arguments, const Vocabulary& vocabulary) {
  const auto* found =
      std::ranges::find_if(kFunctions, [&](const Function& known) { return EqualsIgnoreCase(known.name, name.text); });
  if (found == kFunctions.end()) {
    std::vector<std::string> names;
    names.reserve(kFunctions.size());
    for (const Function& known : kFunctions) names.emplace_back(known.name);
    throw SyntaxError(name.offset, fmt::format("unknown function '{:.60}'{}", name.text, DidYouMean(name.text, names)));
  }
  std::string fault = ArityFault(*found, arguments, vocabulary);
  if (found->role == Function::kStatus && vocabulary.status == Vocabulary::kNone) fault = "works only in an `if`";
  if (found->role == Function::kFiles && !vocabulary.hash_files) fault = "works only in a step";
  if (!fault.empty()) throw SyntaxError(name.offset, fmt::format("{}() {}", found->name, fault));
  return *found;
}

void AppendWithinLimit(std::string& text, std::string_view more) {
  if (const size_t most = CurrentLimits().value_bytes; text.size() + more.size() > most) {
    throw Error(Error::kTooLarge, "an expression's value is larger than the limit of {} ('max_value_mb')",
                FormatBytes(most));
  }
  text += more;
}

}  // namespace weft::expr
