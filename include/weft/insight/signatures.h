#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "weft/model/evidence.h"

namespace weft::insight {

/// A repository's own patterns, and then the built-in ones. Thread-safe.
class SignatureRules {
 public:
  /// REQUIRES: each is sound, as workflow::ReadPolicy checks.
  explicit SignatureRules(const std::vector<std::string>& own = {});
  ~SignatureRules();

 private:
  friend class StepScanner;
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// Finds all that went wrong in the log of one failed step.
class StepScanner {
 public:
  explicit StepScanner(const SignatureRules& rules) : rules_(*rules.impl_) {}

  /// Takes whole lines, in order.
  void Read(std::string lines, int64_t first_line);

  /// Each signature once. A step that has none gets a generic one, with its last words.
  std::vector<model::Finding> Finish(const std::string& step_name);

 private:
  void ReadLine(std::string_view line, const std::function<int64_t()>& number);

  const SignatureRules::Impl& rules_;
  std::vector<model::Finding> findings_;
  std::vector<model::Finding> headings_;
  std::unordered_map<std::string, std::unordered_set<size_t>> seen_;  // each signature's places
  model::Finding last_words_;
  model::Finding last_error_{.line = -2};
  int64_t named_by_pytest_ = 0;
  int unfinished_tests_ = 0;
  bool in_test_report_ = false;
};

}  // namespace weft::insight
