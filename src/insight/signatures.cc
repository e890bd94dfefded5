#include "weft/insight/signatures.h"

#include <algorithm>
#include <array>
#include <deque>

#include <re2/re2.h>
#include <re2/set.h>

#include "insight/signature_rules.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::insight {
namespace {

constexpr size_t kMostFindings = 2000;
constexpr size_t kLongestScannedLine = 4000;
constexpr size_t kLongestShownLine = 300;
constexpr size_t kLongestSignature = 1000;

// A log need not be UTF-8.
RE2::Options Bytewise() {
  RE2::Options options(RE2::Latin1);
  options.set_max_mem(64 << 20);
  return options;
}

// By hand, since a replacement by pattern takes ten times as long as the whole scan.
void StripColours(std::string& text) {
  size_t kept = text.find('\x1b');
  for (size_t from = kept; from < text.size();) {
    const size_t end = text[from + 1] == '[' ? text.find_first_not_of("0123456789;:?", from + 2) : from;
    from = end < text.size() && text[end] != '\n' ? end + 1 : from + 2;
    const size_t next = std::min(text.find('\x1b', from), text.size());
    kept = std::copy(text.begin() + static_cast<ptrdiff_t>(std::min(from, next)),
                     text.begin() + static_cast<ptrdiff_t>(next), text.begin() + static_cast<ptrdiff_t>(kept)) -
           text.begin();
    from = next;
  }
  if (kept != std::string::npos) text.resize(kept);
}

// The runner shows each script before it runs it, in a group that ends by naming the shell. A job's own groups do not.
void BlankScripts(std::string& text) {
  constexpr std::string_view kOpening = "##[group]Run ";
  for (size_t start = text.find(kOpening); start != std::string::npos; start = text.find(kOpening, start + 1)) {
    const size_t end = text.find("\n##[endgroup]\n", start);
    if (end == std::string::npos) return;
    if (text.compare(text.rfind('\n', end - 1) + 1, 7, "shell: ") == 0)
      std::replace_if(
          &text[start], &text[end], [](char c) { return c != '\n'; }, ' ');
    start = end;
  }
}

// Folders differ from runner to runner, and addresses from run to run.
std::string WithoutAccidents(std::string signature) {
  static const RE2 kFolders(R"((^|[\s'"(=])/\S*/)", Bytewise()), kAddresses("0x[0-9a-f]{6,}", Bytewise());
  RE2::GlobalReplace(&signature, kFolders, R"(\1)");
  RE2::GlobalReplace(&signature, kAddresses, "0x?");
  return signature;
}

std::string AsText(std::string_view bytes, size_t longest) {
  return SafeName(FirstCharacters(DecodeText(ReplaceAll(Trim(bytes), "\t", " ")), longest));
}

}  // namespace

struct SignatureRules::Impl {
  std::vector<SignatureRule> rules;
  std::deque<RE2> patterns;
  RE2::Set all{Bytewise(), RE2::UNANCHORED};
  std::optional<RE2> hints;
};

SignatureRules::SignatureRules(const std::vector<std::string>& own) : impl_(std::make_unique<Impl>()) {
  constexpr int kAboutTheLog = 1, kMostGroups = 9;
  std::vector<SignatureRule>& rules = impl_->rules = BuiltInRules();
  for (auto pattern = own.rbegin(); pattern != own.rend(); ++pattern) {
    std::string groups;
    for (int i = std::min(RE2(*pattern, Bytewise()).NumberOfCapturingGroups(), kMostGroups); i > 0; --i)
      groups.insert(0, fmt::format(" \\{}", i));
    rules.insert(rules.begin() + kAboutTheLog,
                 {SignatureRule::kTest, *pattern, *pattern, groups.empty() ? "\\0" : groups});
  }
  std::vector<std::string> hints;
  for (const SignatureRule& rule : rules) {
    impl_->patterns.emplace_back(rule.pattern, Bytewise());
    impl_->all.Add(rule.pattern, nullptr);
    if (!rule.hint.empty()) hints.push_back("(?m:" + rule.hint + ")");
  }
  if (!impl_->hints.emplace(fmt::format("{}", fmt::join(hints, "|")), Bytewise()).ok() || !impl_->all.Compile())
    throw Error(Error::kInvalid, "the policy's 'signatures' are too large together, or give two groups one name");
}

SignatureRules::~SignatureRules() = default;

void StepScanner::Read(std::string lines, int64_t first_line) {
  StripColours(lines);
  BlankScripts(lines);
  if (lines.find('\r') != std::string::npos) lines = ReplaceAll(lines, "\r\n", "\n");
  const std::string_view text = lines;
  size_t counted = 0;
  const auto number_at = [&](size_t offset) {
    first_line += std::count(text.begin() + std::min(counted, offset), text.begin() + offset, '\n');
    counted = std::max(counted, offset);
    return first_line;
  };
  const auto start_of_line = [&](size_t offset) { return offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1; };
  re2::StringPiece hint;
  size_t next = 0;
  while (next < text.size() && rules_.hints->Match(lines, next, text.size(), RE2::UNANCHORED, &hint, 1)) {
    const size_t start = start_of_line(hint.data() - text.data());
    std::string_view rest = text.substr(start);
    const std::string_view line = TakeLine(rest);
    next = start + line.size() + 1;
    ReadLine(line, [&] { return number_at(start); });
  }
  for (size_t end = text.size(); end > counted;) {
    const size_t start = start_of_line(end - 1);
    const std::string_view line = Trim(text.substr(start, std::min(end - start, kLongestScannedLine)));
    if (line == "##[endgroup]") break;
    end = start;
    if (line.empty() || line.starts_with("##[error]Process completed")) continue;
    last_words_ = {.generic = true, .line = number_at(start), .text = AsText(line, kLongestShownLine)};
    break;
  }
}

void StepScanner::ReadLine(std::string_view line, const std::function<int64_t()>& number) {
  using Rule = SignatureRule;
  constexpr std::string_view kAnnotation = "##[error]";
  line = line.substr(line.starts_with(kAnnotation) ? kAnnotation.size() : 0, kLongestScannedLine);
  std::vector<int> matching;
  if (!rules_.all.Match({line.data(), line.size()}, &matching) || findings_.size() > kMostFindings) return;
  const int index = std::ranges::min(matching);
  const Rule::Kind kind = rules_.rules[index].kind;
  std::string signature;
  RE2::Extract({line.data(), line.size()}, rules_.patterns[index], rules_.rules[index].signature, &signature);
  if (kind >= Rule::kOpensReport) in_test_report_ = kind == Rule::kOpensReport;
  if (kind == Rule::kBeginsTests) ++unfinished_tests_;
  if (kind == Rule::kEndsTests) {
    unfinished_tests_ = std::max(unfinished_tests_ - 1, 0);
    if (std::exchange(named_by_pytest_, 0) < ParseInteger(signature))
      std::ranges::move(headings_, std::back_inserter(findings_));
    return headings_.clear();
  }
  if (signature.empty() || (kind == Rule::kException && in_test_report_)) return;
  if (kind == Rule::kPlace && number() != last_error_.line + 1) return;
  if (kind == Rule::kPlace) signature = fmt::format("{}: {}", signature, last_error_.signature);
  const bool is_error = kind == Rule::kError || kind == Rule::kException || kind == Rule::kPlace;
  if (is_error || kind == Rule::kMinor) signature = WithoutAccidents(std::move(signature));
  if (kind == Rule::kError) last_error_ = {.signature = signature, .line = number()};
  // An error in a header comes once for each file that includes it, and in the same words.
  std::unordered_set<size_t>& places = seen_[signature];
  if (!places.insert(is_error && kind != Rule::kException ? std::hash<std::string_view>()(line) : 0).second) return;
  if (places.size() > 1) signature += fmt::format(" (at {} places)", places.size());
  named_by_pytest_ += kind == Rule::kPytest ? 1 : 0;
  const bool blank = Trim(signature).empty();
  (kind == Rule::kHeading ? headings_ : findings_)
      .push_back({AsText(blank ? line : signature, kLongestSignature), kind == Rule::kGeneric, number(),
                  AsText(line, kLongestShownLine), kind == Rule::kMinor || kind == Rule::kPlace || places.size() > 1});
}

std::vector<model::Finding> StepScanner::Finish(const std::string& step_name) {
  last_words_.generic = true;
  last_words_.signature = findings_.size() > kMostFindings ? "It has too many failures to compare"
                          : std::ranges::all_of(findings_, &model::Finding::minor)
                              ? fmt::format("The step '{}' failed", step_name)
                          : unfinished_tests_ > 0 ? "Its tests did not run to their end"
                                                  : "";
  if (!last_words_.signature.empty()) findings_.push_back(last_words_);
  std::stable_partition(findings_.begin(), findings_.end(), std::not_fn(&model::Finding::minor));
  return std::move(findings_);
}

}  // namespace weft::insight
