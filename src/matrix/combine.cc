#include <algorithm>
#include <map>

#include "matrix/rules.h"
#include "weft/base/limits.h"
#include "weft/workflow/evaluate.h"

namespace weft::matrix {
namespace {

using expr::Value;

// An entry may give just part of an object or list.
bool Matches(const Value& pattern, const Value& value) {
  if (pattern.is_scalar()) return expr::LooselyEqual(pattern, value);
  const expr::Array& items = value.items();
  for (size_t i = 0; i < pattern.items().size(); ++i) {
    if (!Matches(pattern.items()[i], i < items.size() ? items[i] : Value())) return false;
  }
  return std::ranges::all_of(pattern.members(),
                             [&](const auto& member) { return Matches(member.second, value[member.first]); });
}

// Entries that each touch every leg of a large matrix would otherwise multiply without bound.
class Budget {
 public:
  explicit Budget(const workflow::Node& source) : source_(source) {}

  void Spend(size_t values) {
    const size_t most = 40 * CurrentLimits().legs;
    spent_ += values;
    if (spent_ > most)
      source_.Fail(
          fmt::format("this matrix sets or compares more than the limit of {} values (40 times 'max_legs')", most));
  }

 private:
  const workflow::Node& source_;
  size_t spent_ = 0;
};

// The legs of the axes' product, numbered with the first axis varying slowest.
class Product {
 public:
  explicit Product(const Value& matrix) {
    for (const auto& [key, values] : matrix.members()) {
      if (IsAxis(key)) axes_.Set(key, values);
    }
    size_ = axes_.empty() ? 0 : 1;
    for (const auto& [key, values] : axes_) size_ *= values.items().size();
  }

  size_t size() const { return size_; }
  bool HasAxis(std::string_view key) const { return axes_.Find(key) != nullptr; }

  expr::Object Leg(size_t number) const {
    expr::Object leg;
    size_t stride = size_;
    for (const auto& [key, values] : axes_) {
      stride /= values.items().size();
      leg.Set(key, values.items()[number / stride % values.items().size()]);
    }
    return leg;
  }

  // Built axis by axis, so that an entry costs what it matches and not the whole product.
  std::vector<size_t> Matching(const Value& entry, Budget& budget) const {
    constexpr size_t kLooksPerValue = 16;  // looking at a value costs far less than setting one
    size_t looks = 0;
    std::vector<size_t> numbers(size_ > 0 ? 1 : 0);
    for (const auto& [key, values] : axes_) {
      const Value* pattern = entry.members().Find(key);
      std::vector<size_t> picks;
      for (size_t i = 0; i < values.items().size(); ++i) {
        if (pattern == nullptr || Matches(*pattern, values.items()[i])) picks.push_back(i);
      }
      std::vector<size_t> longer;
      for (const size_t number : numbers) {
        for (const size_t pick : picks) longer.push_back(number * values.items().size() + pick);
      }
      numbers = std::move(longer);
      looks += values.items().size() + numbers.size();
    }
    budget.Spend(looks / kLooksPerValue);
    return numbers;
  }

  size_t axis_count() const { return axes_.size(); }

 private:
  expr::Object axes_;
  size_t size_ = 0;
};

std::vector<Combination> CombineValid(const Value& matrix, Budget budget) {
  const Product product(matrix);
  budget.Spend(product.size() * product.axis_count());
  std::vector<std::optional<expr::Object>> legs(product.size());
  for (size_t number = 0; number < legs.size(); ++number) legs[number] = product.Leg(number);
  for (const Value& entry : matrix["exclude"].items()) {
    const std::vector<size_t> numbers = product.Matching(entry, budget);
    budget.Spend(numbers.size());
    for (const size_t number : numbers) legs[number].reset();
  }

  std::vector<Combination> appended;
  for (const Value& entry : matrix["include"].items()) {
    expr::Object on_axes, extras;
    for (const auto& [key, value] : entry.members()) (product.HasAxis(key) ? on_axes : extras).Set(key, value);
    bool matched = false;
    for (const size_t number : product.Matching(entry, budget)) {
      budget.Spend(std::max<size_t>(extras.size(), 1));
      if (legs[number]) legs[number]->Merge(extras);
      matched = matched || legs[number];
    }
    if (matched) continue;
    on_axes.Merge(extras);
    appended.push_back({std::move(on_axes), entry.members().size()});
  }

  std::vector<Combination> combinations;
  for (auto& leg : legs) {
    if (leg) combinations.push_back({std::move(*leg), product.axis_count()});
  }
  combinations.insert(combinations.end(), appended.begin(), appended.end());
  return combinations;
}

}  // namespace

std::vector<Combination> Combine(const workflow::Job& job, const expr::Context& context, size_t most) {
  std::vector<Combination> combinations;
  const workflow::Node* source = MatrixSource(job);
  const Value value = workflow::Evaluate(source, context);
  if (const Value& matrix = source == job.strategy ? value["matrix"] : value; !matrix.is_null()) {
    workflow::Diagnostics diagnostics;
    const size_t legs = CheckMatrix(matrix, *source, diagnostics);
    diagnostics.ThrowIfErrors();
    if (legs > most)
      source->Fail(fmt::format("with these {} legs the run would pass the limit of {} ('max_legs')", legs,
                               CurrentLimits().legs));
    combinations = CombineValid(matrix, Budget(*source));
  }
  // As on GitHub, a job whose legs are all excluded runs once without a matrix.
  if (combinations.empty()) combinations.emplace_back();
  return combinations;
}

bool IsDynamic(const workflow::Job& job) { return !workflow::ReadsOnly(MatrixSource(job), {}); }

}  // namespace weft::matrix
