#include "weft/insight/signatures.h"

#include <gmock/gmock.h>

#include "support/dice.h"
#include "weft/base/text.h"

namespace weft::insight {
namespace {

using ::testing::ElementsAre;

std::vector<model::Finding> Scan(const std::string& log, const std::vector<std::string>& own = {}) {
  static const SignatureRules kBuiltIn;
  const auto custom = own.empty() ? nullptr : std::make_unique<SignatureRules>(own);
  StepScanner scanner(custom ? *custom : kBuiltIn);
  scanner.Read(log + "\n", 0);
  return scanner.Finish("test");
}

// Generic ones are in brackets, and minor ones have a plus.
std::string Signatures(const std::string& log, const std::vector<std::string>& own = {}) {
  std::vector<std::string> all;
  for (const model::Finding& finding : Scan(log, own))
    all.push_back(finding.minor     ? "+" + finding.signature
                  : finding.generic ? "(" + finding.signature + ")"
                                    : finding.signature);
  return fmt::format("{}", fmt::join(all, " | "));
}

TEST(Signatures, NameTheTestOrErrorAndNothingThatVaries) {
  const std::pair<const char*, const char*> cases[] = {
      {"FAILED test_ops.py::test_add - assert 1 == 2", "FAILED test_ops.py::test_add"},
      {"FAILED [0.12s] t/a.py::C::test_x[a b-1] - E", "FAILED t/a.py::C::test_x[a b-1]"},
      {"t/a.py::test_x[1] FAILED      [ 50%]\nFAILED t/a.py::test_x[1]", "FAILED t/a.py::test_x[1]"},
      {"[gw3] [ 12%] FAILED t/a.py::test_x ", "FAILED t/a.py::test_x"},
      {"\x1b[31mFAILED\x1b[0m t/a.py::\x1b[1mtest_x\x1b[0m - no\r", "FAILED t/a.py::test_x"},
      {"ERROR t/a.py - ImportError: no module", "ERROR t/a.py"},
      {"FAIL: test_a (m.Case.test_a)\nAssertionError: 1 != 7\nRan 3 tests in 0.1s", "FAIL: test_a (m.Case.test_a)"},
      {"[  FAILED  ] Gemm.Large (12 ms)\n[  FAILED  ] 1 test, listed below:\n[  FAILED  ] Gemm.Large",
       "[  FAILED  ] Gemm.Large"},
      {"7: [  FAILED  ] P/Gemm.Size/3, where GetParam() = 8", "[  FAILED  ] P/Gemm.Size/3"},
      {"2/9 Test  #2: gemm large .....***Failed  0.2 sec\n\t  2 - gemm large (Failed)\n\t  3 - off (Disabled)",
       "CTest gemm large (Failed)"},
      {"\t 14 - io (SEGFAULT)", "CTest io (SEGFAULT)"},
      {"/w/3/src/a.cc:12:3: error: 'x' was not declared in this scope",
       "a.cc: error: 'x' was not declared in this scope"},
      {"##[error]a.cc:1:10: fatal error: b.h: No such file", "a.cc: error: b.h: No such file"},
      {"src/k.cu(88): error: identifier \"y\" is undefined", "k.cu: error: identifier \"y\" is undefined"},
      {"nvcc fatal   : Unsupported gpu architecture 'compute_90'",
       "nvcc fatal: Unsupported gpu architecture 'compute_90'"},
      {"g++: error: unrecognized command-line option '-x1'", "error: unrecognized command-line option '-x1'"},
      {"a.cc:(.text+0x1f): undefined reference to `f(int)'\ncollect2: error: ld returned 1 exit status",
       "undefined reference to f(int)"},
      {"ld.lld: error: undefined symbol: g()\nclang: error: linker command failed with exit code 1",
       "ld: error: undefined symbol: g()"},
      {"/usr/bin/ld: cannot find -lcuda: No such file", "cannot find -lcuda"},
      {"SUMMARY: AddressSanitizer: heap-buffer-overflow /w/a.cc:7:3 in Pack(int)",
       "AddressSanitizer: heap-buffer-overflow in Pack(int)"},
      {"SUMMARY: ThreadSanitizer: data race /w/a.cc:9 in Count", "ThreadSanitizer: data race in Count"},
      {"SUMMARY: AddressSanitizer: 24 byte(s) leaked in 1 allocation(s).", "(AddressSanitizer reported a fault)"},
      {"/w/a.cc:5:9: runtime error: signed integer overflow: 7 + 9", "a.cc: runtime error: signed integer overflow"},
      {"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB", "CUDA out of memory"},
      {"[rank1]: RuntimeError: CUDA error: an illegal memory access was encountered",
       "CUDA error: an illegal memory access was encountered"},
      {"c++: fatal error: Killed signal terminated program cc1plus", "Out of memory: cc1plus was killed"},
      {"terminate called after throwing an instance of 'std::bad_alloc'", "Out of memory"},
      {"FileNotFoundError: no '/tmp/x81/in.txt' at 0x7f00aa12", "FileNotFoundError: no 'in.txt' at 0x?"},
      {"FAILED my dir/t.py::t[[1] - [2]] - no", "FAILED my dir/t.py::t[[1] - [2]]"},
      {"FAIL: test_a (m.C.test_a) (i=1)", "FAIL: test_a (m.C.test_a) (i=1)"},
      {"=== FAILURES ===\n____ C.test_a ____\n=== 1 failed, 2 passed in 0.11s ===", "FAILED C.test_a"},
      {"____ test_a ____\nFAILED a.py::test_a\n1 failed in 0.11s", "FAILED a.py::test_a"},
      {"test src/lib.rs - f (line 4) ... FAILED\nt::b --- FAILED", "FAILED src/lib.rs - f | FAILED t::b"},
      {"error[E0308]: types\n --> a.rs:1:1\nwarning: w\n --> b.rs:1:1",
       "error[E0308]: types | +a.rs: error[E0308]: types"},
      {"a/u.h:1:1: error: e\na/u.h:1:1: error: e\nb/u.h:1:1: error: e", "u.h: error: e | +u.h: error: e (at 2 places)"},
      {"FAILED: b.h \nmake: *** No rule to make target 'g.o', needed by 't'.",
       "No rule to make target 'g.o' | +ninja: b.h"},
      {"JUnit: FAILED suite.one two\tboom", "FAILED suite.one two"},
  };
  for (const auto& [log, signatures] : cases) EXPECT_EQ(Signatures(log), signatures) << log;
}

TEST(Signatures, WhatNamesNothingIsGeneric) {
  for (const char* log :
       {"", "make: *** [all] Error 2", "FAILED: obj/a.o\nninja: build stopped", "##[error]tests failed",
        "g++ -Werror=format a.cc", "FAILED (failures=2)", "+ echo 'FAILED a.py::x'",
        "##[group]Run echo\necho '[  FAILED  ] A.B'\nshell: bash\n##[endgroup]"}) {
    EXPECT_THAT(Signatures(log), ::testing::StartsWith("(The step 'test' failed)")) << log;
  }
  const model::Finding last = Scan("one\nno disk\n\n##[error]Process completed with exit code 1.").at(0);
  EXPECT_EQ(std::pair(last.line, last.text), std::pair(int64_t{1}, std::string("no disk")));
}

TEST(Signatures, NoneHidesAnother) {
  EXPECT_EQ(Signatures("##[group]Run tests\n==== FAILURES ====\nValueError: inside\n==== short test summary info "
                       "====\nFAILED a.py::x\n##[endgroup]\n"
                       "KeyError: 'after'\nrun.sh: line 3: 77 Segmentation fault ./t"),
            "FAILED a.py::x | KeyError: 'after' | (A process crashed or was killed)");
  EXPECT_EQ(Signatures("[==========] Running 2 tests\n[  FAILED  ] S.A\n[ RUN      ] S.B\n##[error]Process completed "
                       "with exit code 124."),
            "[  FAILED  ] S.A | (Its tests did not run to their end) | +exit code 124");
  EXPECT_EQ(Signatures("FAILED a.py::x\nAssertionError\nmake: *** [Makefile:5: t] Aborted"),
            "FAILED a.py::x | (A process crashed or was killed) | +AssertionError");
  std::string many;
  for (int i = 0; i < 3000; ++i) many += fmt::format("FAILED a.py::t{}\n", i);
  EXPECT_TRUE(Scan(many).back().generic);
}

TEST(Signatures, ARepositorysOwnRulesComeFirst) {
  EXPECT_EQ(Signatures("x\nBAD case 7 after 3s\nlint: a\nFAILED a.py::x", {R"(^BAD (case) (\d+))", "lint: .*"}),
            "case 7 | lint: a | FAILED a.py::x");
}

TEST(Signatures, AreTheSameHoweverTheLogIsCutAndColoured) {
  const SignatureRules rules;
  for (int seed = 1; seed <= 50; ++seed) {
    testing::Dice dice(seed);
    StepScanner scanner(rules);
    std::vector<int64_t> expected, found;
    std::string piece;
    for (int64_t line = 0, first = 0; line < 60; ++line) {
      const bool fails = line == 30 || dice.Below(10) == 0;
      if (fails) expected.push_back(line);
      piece += fails                ? fmt::format("\x1b[1;31mFAILED\x1b[m a.py::t{}\n", line)
               : dice.Below(2) == 0 ? "an error: \xff\x1b\n"
                                    : "\x1b[\n";
      if (line == 59 || dice.Below(7) == 0) scanner.Read(std::exchange(piece, ""), std::exchange(first, line + 1));
    }
    for (const model::Finding& finding : scanner.Finish("")) found.push_back(finding.line);
    EXPECT_EQ(found, expected) << seed;
  }
}

TEST(Identities, LoseTheirMatrixValues) {
  EXPECT_THAT(
      (std::vector{model::MatrixOf(R"(ci.yml/call[a=["]\"[",1]]#2/test[b=1])"), model::MatrixOf("ci.yml/lint")}),
      ElementsAre("ci.yml/call/test", "ci.yml/lint"));
}

}  // namespace
}  // namespace weft::insight
