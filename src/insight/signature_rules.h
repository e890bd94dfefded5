#pragma once

#include <string>
#include <vector>

namespace weft::insight {

struct SignatureRule {
  enum Kind {
    kTest,       // its signature is kept as it is
    kError,      // its signature loses folders and addresses
    kException,  // the same, but inside a test's report it belongs to that test
    kGeneric,
    kIgnored,
    kOpensReport,  // also a kTest, if it has a signature
    kClosesReport,
  };

  Kind kind = kError;
  std::string hint;  // a cheap pattern that each line which matches contains; empty if other rules' hints will do
  std::string pattern;
  std::string signature;  // with \1 for a group
};

// The first that matches a line has it.
const std::vector<SignatureRule>& BuiltInRules();

}  // namespace weft::insight
