#pragma once

#include <string>
#include <vector>

namespace weft::insight {

struct SignatureRule {
  enum Kind {
    kTest,       // its signature is kept as it is
    kPytest,     // the same, and it counts towards the failures that pytest's last line tells of
    kHeading,    // of a test's report. It stands in if pytest names fewer tests than failed
    kError,      // its signature loses folders and addresses, and is numbered if it comes at several places
    kException,  // the same, but inside a test's report it belongs to that test
    kPlace,      // of the error on the line before
    kMinor,
    kGeneric,
    kIgnored,
    kOpensReport,  // also a kTest, if it has a signature
    kClosesReport,
    kBeginsTests,
    kEndsTests,  // its signature is how many failed, if it says
  };

  Kind kind = kError;
  std::string hint;  // a cheap pattern that each line which matches contains; empty if other rules' hints will do
  std::string pattern;
  std::string signature;  // with \1 for a group
};

// The first that matches a line has it.
const std::vector<SignatureRule>& BuiltInRules();

}  // namespace weft::insight
