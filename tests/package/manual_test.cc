// The manual's examples, against a daemon that has the project which they speak of.
#include <regex>
#include <set>

#include "site/site.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

constexpr const char* kProjectWorkflow = R"(
on: [push, workflow_dispatch]
jobs:
  build:
    runs-on: self-hosted
    strategy: &legs {matrix: {python-version: ['3.9', '3.10'], cuda-version: [12], compiler: [gcc]}}
    steps:
      - run: |
          cd "$WEFT_BENCHMARKS" && mkdir x86_zen x86_intel
          echo '{"benchmarks": [{"name": "a", "real_time": 1}]}' | tee x86_zen/b.json x86_intel/b.json
  test: {needs: build, runs-on: [linux.24xlarge, gpu], strategy: *legs, steps: [{run: ':'}]}
)";

struct Example {
  std::string language;
  std::string text;
};

std::vector<Path> Pages() {
  std::vector<Path> pages = {WEFT_SOURCE_DIR "/README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(WEFT_SOURCE_DIR "/docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  std::ranges::sort(pages);
  return pages;
}

std::vector<Example> ExamplesIn(const Path& page) {
  const std::string text = ReadFile(page);
  std::vector<Example> examples;
  bool inside = false;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = TakeLine(rest);
    if (line.starts_with("```") && (inside = !inside)) examples.push_back({std::string(line.substr(3))});
    if (inside && !line.starts_with("```")) examples.back().text.append(line).append("\n");
  }
  return examples;
}

class Manual : public Site {
 protected:
  // For what does not end, needs root or another machine, or a forge: each word of Weft's has to be one that it has.
  void CheckSpelling(const std::string& line) const {
    const std::vector<std::string> words = SplitWords(line.substr(0, line.find(" # ")));
    std::vector<std::string> so_far = {"__complete"};
    const auto first = std::ranges::find(words, "weft");
    for (auto word = first + (first != words.end() && !line.starts_with("sudo systemctl") ? 1 : words.end() - first);
         word != words.end(); ++word) {
      so_far.push_back(*word);
      if (word->starts_with("--") || so_far.size() == 2)
        EXPECT_THAT(SplitList(Cli(so_far).out, "\n"), ::testing::Contains(*word)) << line;
    }
  }

  // Returns how many lines it ran.
  int RunCommands(const std::string& block) const {
    static const std::regex kNotHere(
        R"(^(\./dev|sudo|export|cmake|gh) |weft (serve|runner|open|approve) |--forge|--app-id|--github|--ssh-key|sha256:)");
    static const std::regex kRemote(R"((https://|git@)\S+/(project|private|FBGEMM))");
    std::string functions;
    int ran = 0;
    for (const std::string& line : SplitList(block, "\n")) {
      if (line.starts_with('#')) continue;
      if (line.find("() {") != std::string::npos) {
        functions += line + "\n";
      } else if (std::regex_search(line + " ", kNotHere)) {
        CheckSpelling(line);
      } else {
        const std::string here = ReplaceAll(std::regex_replace(line, kRemote, checkout.string()), "/backups/",
                                            (scratch / "backup-").string());
        const Finished done = Execute({{"bash", "-ec", functions + here}, checkout, environment, "a value"});
        EXPECT_EQ(done.status, 0) << line << "\n" << done.out << done.err;
        EXPECT_THAT(done.out, Not(HasSubstr(R"({"message")"))) << line;
        ++ran;
      }
    }
    return ran;
  }

  // A block says in its first line what file it is for.
  void CheckYaml(const std::string& block) const {
    const auto is_for = [&](const char* name) {
      return block.starts_with('#') && block.substr(0, block.find('\n')).find(name) != std::string::npos;
    };
    const Path workflow = checkout / ".github/workflows/ci.yml";
    std::vector<std::string> words = {
        "check", scratch.Write("example/step.yml", "on: push\njobs:\n j:\n  runs-on: x\n  steps:\n  " + block)};
    if (is_for("settings")) words = {"check", workflow, "--config", scratch.Write("example/settings.yml", block)};
    if (is_for("workflows/")) words = {"check", scratch.Write("example/workflow.yml", block)};
    if (is_for("weft.yml")) {
      for (const char* name : {"ci", "nightly"})
        scratch.Write(fmt::format("example/.github/workflows/{}.yml", name), kProjectWorkflow);
      words = {"check", scratch.Write("example/.github/weft.yml", block)};
    }
    const Finished checked = Cli(words);
    EXPECT_EQ(checked.status, 0) << block << checked.out << checked.err;
  }
};

TEST_F(Manual, ItsExamplesRun) {
  data = scratch / "home/.local/share/weft/daemon";
  StartDaemon();
  AddRunner("one", {"--labels", "linux.24xlarge,gpu", "--slots", "2"});
  environment["PATH"] = Path(WEFT_PROGRAM).parent_path().string() + ":" + Getenv("PATH");
  Commit(
      checkout,
      {{".github/workflows/ci.yml", kProjectWorkflow},
       {"token.txt", "a token"},
       {"new.yml", "jobs: {ci.yml/test: {gpus: 2}}"},
       {"times.json",
        R"j({"build (3.9, 12, gcc)": 5, "build (3.10, 12, gcc)": 9, "test (3.9, 12, gcc)": 5, "test (3.10, 12, gcc)": 2})j"}});
  for (const char* name : {"team/project", "team/private"}) EXPECT_EQ(Cli({"repo", "add", name, "."}).err, "");
  for (const char* branch : {"main", "my-branch"}) {
    Shell(checkout, fmt::format("git checkout -qB {}", branch));
    Commit(checkout, {{"on", branch}});
    RunToSuccess(kProjectWorkflow, fmt::format("repo=team/project&path=ci.yml&ref={}", branch));
  }
  Shell(checkout, "git checkout -q main && git remote add origin $PWD");
  int ran = 0;
  for (const Path& page : Pages()) {
    SCOPED_TRACE(page);
    for (const auto& [language, text] : ExamplesIn(page)) {
      if (language == "sh") ran += RunCommands(text);
      if (language == "yaml") CheckYaml(text);
      if (language == "console") CheckSpelling(text.substr(2, text.find('\n') - 2));
    }
  }
  EXPECT_GT(ran, 30);
}

TEST_F(Manual, ItsLinksLeadSomewhereAndItNamesEveryCommand) {
  static const std::regex kLink(R"(\]\(([^)#:]*)(#[^)]*)?\))"), kPunctuation("[^a-z0-9 _-]");
  std::string all;
  for (const Path& page : Pages()) {
    const std::string text = ReadFile(page);
    all += text;
    for (std::sregex_iterator link(text.begin(), text.end(), kLink), end; link != end; ++link) {
      const Path target = (*link)[1].length() == 0 ? page : page.parent_path() / link->str(1);
      ASSERT_TRUE(std::filesystem::exists(target)) << page << link->str();
      if (!(*link)[2].matched) continue;
      std::set<std::string> anchors;
      for (const std::string& line : SplitList(ReadFile(target), "\n")) {
        if (line.starts_with('#'))
          anchors.insert("#" + ReplaceAll(Trim(std::regex_replace(ToLower(line), kPunctuation, "")), " ", "-"));
      }
      EXPECT_TRUE(anchors.contains(link->str(2))) << page << link->str();
    }
  }
  for (const std::string& command : SplitList(Cli({"__complete", ""}).out, "\n"))
    EXPECT_NE(all.find("weft " + command), std::string::npos) << command;
}

}  // namespace
}  // namespace weft::testing
