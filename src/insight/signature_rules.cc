#include "insight/signature_rules.h"

#include "weft/model/log.h"

namespace weft::insight {

const std::vector<SignatureRule>& BuiltInRules() {
  using Rule = SignatureRule;
  // What launchers and `ctest -V` put before a line: "[rank0]: ", "[gw1] [ 50%] ", "12: ".
  static const std::string kStart = R"(^(?:\[[^\]]*\]:? +|\d+: )*)";
  static const std::string kFile = R"(([^\s:/\\(]+))";
  static const std::string kTestId = R"((?:[^\s:]+|[^\s:][^:]*\.py)::[^\s\[]+(?:\[(?:[^\[\]]|\[[^\]]*\])*\]|\[.*?\])?)";
  static const std::vector<Rule> kRules = {
      {Rule::kIgnored, "", R"(^\++ )"},  // the shell's trace

      {Rule::kTest, "FAIL", fmt::format(R"(^{}([^\t]+))", model::kFailedTest), R"(FAILED \1)"},
      {Rule::kGeneric, "JUnit: ", fmt::format("^{}.*", model::kUnreadTests), R"(\0)"},
      {Rule::kGeneric, "are left out here", R"(^##\[warning\].* of the log are left out here)",
       "Part of its log is left out"},
      {Rule::kGeneric, "ran past its", "^The step ran past its", "The step ran out of time"},

      // pytest
      {Rule::kPytest, "ERROR", kStart + R"((FAILED|ERROR) (?:\[[\d.]+s\] )?()" + kTestId + R"(|\S+\.py)(?: - .*| *)$)",
       R"(\1 \2)"},
      {Rule::kPytest, "", kStart + "(" + kTestId + R"() (?:<- \S+ )?(FAILED|ERROR)\b)", R"(\2 \1)"},
      {Rule::kBeginsTests, "test session starts", "=+ test session starts =+"},
      {Rule::kOpensReport, "", "^=+ (?:FAILURES|ERRORS) =+$"},
      {Rule::kHeading, "^_+ [^_ ]", "^_+ ([^_ ].*?) _+$", R"(FAILED \1)"},
      {Rule::kClosesReport, "= short test summary", "^=+ short test summary info =+$"},
      {Rule::kEndsTests, R"([a-z] in \d+\.\d+s)",
       kStart + R"((?:=+ )?(?:(\d+) failed|\d+ [a-z]+|no tests ran)(?:, \d+ [a-z ]+)* in [\d.]+s)", R"(\1)"},
      // unittest
      {Rule::kOpensReport, "", kStart + R"((FAIL|ERROR)(?: \[[\d.]+s\])?: (\w+ \([\w.]+\).*))", R"(\1: \2)"},
      {Rule::kClosesReport, R"(Ran \d+ test)", kStart + R"(Ran \d+ tests? in )"},
      {Rule::kMinor, "", R"(^FAILED \(.*(unexpected successes=\d+))", R"(\1)"},
      // GoogleTest, CTest, Go and Cargo
      {Rule::kBeginsTests, R"(\[==========\])", R"(\[==========\] Running \d+ test)"},
      {Rule::kEndsTests, "", R"(\[==========\] \d+ tests? from .* ran)"},
      {Rule::kTest, "", R"(\[  FAILED  \] ([\w/]+\.[\w/]+))", R"([  FAILED  ] \1)"},
      {Rule::kTest, R"(\*\*\*(?:Failed|Timeout))", R"(Test +#\d+: (.+?) \.*\*\*\*(Failed|Timeout))",
       R"(CTest \1 (\2))"},
      {Rule::kTest, R"(\t *\d+ - )",
       R"(^\s+\d+ - (.+?) \((Failed|Timeout|Not Run|(?:Subprocess|Child) \w+|Exit code \S+|[A-Z_]{4,})\))",
       R"(CTest \1 (\2))"},
      {Rule::kTest, "", R"(^\s*--- FAIL: (\S+))", R"(--- FAIL: \1)"},
      {Rule::kTest, "", R"(^(?:test )?(\S+|\S+ - .+?)(?: \(line \d+\))? (?:\.\.\.|---) FAILED$)", R"(FAILED \1)"},

      // Sanitizers. A leak's summary names no place, and nor does one in the sanitizer's own code.
      {Rule::kIgnored, "", "SUMMARY: UndefinedBehaviorSanitizer: undefined-behavior"},
      {Rule::kGeneric, "", R"(SUMMARY: (\w+Sanitizer): (?:\d+ byte|.* in (?:__|operator (?:new|delete))))",
       R"(\1 reported a fault)"},
      {Rule::kError, "SUMMARY: ", R"(SUMMARY: (\w+Sanitizer): ([^/(]+?) \S*[/:(.].* in (.+))", R"(\1: \2 in \3)"},
      {Rule::kGeneric, "", R"(SUMMARY: (\w+Sanitizer): )", R"(\1 reported a fault)"},
      {Rule::kError, "", kFile + R"(:\d+:\d+: runtime error: ([a-zA-Z ]*[a-z]))", R"(\1: runtime error: \2)"},

      // GPUs and memory
      {Rule::kException, "ut of memory", "(CUDA|HIP)(?: error:)? out of memory", R"(\1 out of memory)"},
      {Rule::kException, "(?:CUDA|HIP|NCCL|cuDNN) [Ee]rror", R"((CUDA|HIP|NCCL|cuDNN) [Ee]rror:? +([^.(]*[^.(\s]))",
       R"(\1 error: \2)"},
      {Rule::kException, "", R"(\bCUDA_ERROR_\w+)", R"(\0)"},
      {Rule::kError, "", R"(Killed signal terminated program (\w+))", R"(Out of memory: \1 was killed)"},
      {Rule::kException, "bad_alloc|memory exhausted",
       "(?:instance of '|what\\(\\): +|Error: )std::bad_alloc|virtual memory exhausted|: out of memory",
       "Out of memory"},

      // Linkers. The lines that only say that one failed are no signatures.
      {Rule::kIgnored, "", "error: (?:ld returned|linker command failed|could not compile|aborting due to)"},
      {Rule::kError, "undefined reference|multiple definition",
       "(undefined reference to|multiple definition of) (?:symbol )?[`'](.+?)'", R"(\1 \2)"},
      {Rule::kError, "cannot find -l|truncated to fit", R"(cannot find -l[^\s:]+|relocation truncated to fit: \w+)",
       R"(\0)"},
      {Rule::kError, "", R"((?:^|[\s/])(?:ld(?:\.\w+)?|lld|mold): error: (.+))", R"(ld: error: \1)"},

      // Compilers. Line numbers move, and so are left out.
      {Rule::kError, "error:", kFile + R"((?::\d+)+: (?:fatal |internal compiler )?error: (.+))", R"(\1: error: \2)"},
      {Rule::kError, R"(error [#A-Z])", kFile + R"(\([\d,]+\): (?:\w+ )?error(?: \S+)?: (.+))", R"(\1: error: \2)"},
      {Rule::kError, "(?:ptxas|nvcc|nvlink) (?:fatal|error)", R"(((?:ptxas|nvcc|nvlink) (?:fatal|error)) *: (.+))",
       R"(\1: \2)"},
      {Rule::kError, "", R"((?:^|[/-])(?:cc1\w*|[gc]\+\+|g?cc|clang\S*|hipcc|ninja)(?:-\d+)?: (?:fatal )?error: (.+))",
       R"(error: \1)"},
      {Rule::kError, R"(error\[E)", R"(^error\[E\d+\]: .+)", R"(\0)"},
      {Rule::kPlace, "--> ", R"(^ *--> ([^:]+):\d+)", R"(\1)"},
      {Rule::kError, "", R"(\.[sS]:\d+: Error: (.+))", R"(as: error: \1)"},
      {Rule::kError, "CMake Error at", R"(^CMake Error at (\S+ \(\w+\)))", R"(CMake Error at \1)"},
      {Rule::kError, "Assertion `", kFile + R"(:\d+: .*(Assertion `.+' failed))", R"(\1: \2)"},

      // Python
      {Rule::kIgnored, "", R"(CalledProcessError: |ChildFailedError)"},
      {Rule::kException, "Error: |Exception: ", kStart + R"((?:[\w.]+\.)?(\w+(?:Error|Exception)): +(\S.*))",
       R"(\1: \2)"},

      // That something failed, but not why.
      {Rule::kGeneric, "", R"(make\S*: \*\*\* \[.*\] [A-Z][a-z]+(?: [a-z]+)*(?: \(.*\))?$)",
       "A process crashed or was killed"},
      {Rule::kMinor, R"(: \*\*\* )", R"(make\S*: \*\*\* \[(?:.*: )?(.+?)\] Error \d+$)", R"(make: \1)"},
      {Rule::kError, "", R"(make\S*: \*\*\* (No rule to make target \S+'))", R"(\1)"},
      {Rule::kMinor, "", R"(^FAILED: (?:\[code=\d+\] )?(\S+))", R"(ninja: \1)"},
      {Rule::kMinor, "Error$", kStart + R"((\w+Error)$)", R"(\1)"},
      {Rule::kMinor, "", "^error: .+", R"(\0)"},
      {Rule::kMinor, "with exit code", R"(^Process completed with (exit code (?:[2-9]|\d\d+)))", R"(\1)"},

      // A crash hides whatever would have come after it.
      {Rule::kGeneric, R"(Segmentation fault|\(core dumped\)|Fatal Python error|\d Killed)",
       R"(Segmentation fault|(?:Aborted|Bus error|Illegal instruction|Floating point exception) *\(core|Fatal Python error|\d Killed)",
       "A process crashed or was killed"},
  };
  return kRules;
}

}  // namespace weft::insight
