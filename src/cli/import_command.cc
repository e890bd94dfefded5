// `weft import`: from files, or straight from GitHub.
#include "cli/connection.h"
#include "cli/terminal.h"
#include "weft/base/environment.h"
#include "weft/base/unicode.h"
#include "weft/forge/past_runs.h"
#include "weft/history/import.h"

namespace weft::cli {
namespace {

struct ImportFlags : RepoTarget {
  std::vector<std::string> files;
  bool github = false;
  std::string github_repo, api_url = "https://api.github.com", token_file;
  int days = 90;
};

class Import {
 public:
  explicit Import(const ImportFlags& flags) : flags_(flags), daemon_(Connection::To(flags.target)) {}

  void FromFile(const std::string& name) {
    constexpr size_t kLargestFile = size_t{1} << 30;
    std::string bytes = ReadFile(name == "-" ? "/dev/stdin" : name, kLargestFile);
    // PowerShell's > writes UTF-16. Decoding all others too would take three times the memory.
    Send(name, bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ? DecodeText(bytes) : std::move(bytes));
  }

  void FromGitHub() {
    std::string token = flags_.token_file.empty() ? "" : ReadToken(flags_.token_file);
    // These two hold a token for github.com, which no other host gets.
    for (const char* name : {"GH_TOKEN", "GITHUB_TOKEN"}) {
      if (token.empty() && flags_.api_url == ImportFlags().api_url) token = Trim(Getenv(name));
    }
    const auto known_attempts = [&](const std::vector<int64_t>& runs) -> std::vector<int> {
      std::vector<int> attempts =
          daemon_.Get(flags_.Route(fmt::format("imports?run_ids={}", fmt::join(runs, ",")))).at("attempts");
      known_runs_ += std::ssize(attempts) - std::ranges::count(attempts, 0);
      return attempts;
    };
    const auto take = [&](const std::string& lines) {
      Send("GitHub's reply", lines);
      Err().Say(fmt::format("{} so far", Count(total_.runs, "run")), Colour::kDim);
    };
    known_attempts({});  // a wrong name or token shows before any of the rate limit is spent
    try {
      forge::PastRuns{{flags_.api_url.substr(0, flags_.api_url.find_last_not_of('/') + 1), token},
                      flags_.github_repo.empty() ? flags_.repo : flags_.github_repo,
                      Now() - std::chrono::days(flags_.days),
                      known_attempts,
                      take,
                      [](const std::string& why) { Err().Say(why, Colour::kYellow); }}
          .Read();
    } catch (const Error& error) {
      const bool hidden = token.empty() && (error.kind() == Error::kNotFound || error.kind() == Error::kDenied);
      throw Error(error.kind(), "{}; {}", error.what(),
                  hidden ? "give a token with --token-file" : "the same command goes on from where this stopped");
    }
  }

  void Report() const {
    if (flags_.target.json) return PrintJson(total_);
    Out().Say(fmt::format("Imported {} of {}.", Count(total_.jobs, "job"), Count(total_.runs, "run")));
    if (total_.known_jobs + known_runs_ > 0) {
      Out().Say(fmt::format("{} had been imported before.",
                            flags_.github ? Count(known_runs_, "run") : Count(total_.known_jobs, "job")));
    }
    if (total_.unfinished_runs > 0)
      Out().Say(fmt::format("Left out {} that had not ended.", Count(total_.unfinished_runs, "run")), Colour::kYellow);
    if (total_.matched_jobs < total_.jobs) {
      Out().Say(
          fmt::format(
              "{} of them matched no leg of the repository's workflows, and will not share a history with Weft's own.",
              total_.jobs - total_.matched_jobs),
          Colour::kYellow);
    }
    if (total_.jobs > 0)
      Out().Say(fmt::format("See `weft history --repo {0}` and `weft flaky --repo {0}`.", flags_.repo), Colour::kDim);
  }

 private:
  void Send(const std::string& name, std::string text) {
    const history::ImportResult result =
        ParseJson(daemon_
                      .Send({.method = "POST",
                             .target = net::WithQuery(flags_.Route("imports"), {{"name", name}}),
                             .body = std::move(text),
                             .patience = std::chrono::hours(1)})
                      .body);
    using Result = history::ImportResult;
    for (const auto count :
         {&Result::runs, &Result::jobs, &Result::matched_jobs, &Result::known_jobs, &Result::unfinished_runs})
      total_.*count += result.*count;
  }

  const ImportFlags& flags_;
  Connection daemon_;
  history::ImportResult total_;
  int64_t known_runs_ = 0;
};

int ImportHistory(const ImportFlags& flags) {
  if (flags.files.empty() && !flags.github)
    throw Error(Error::kInvalid, "name a file of GitHub's jobs, or give --github");
  Import import(flags);
  if (flags.github) import.FromGitHub();
  for (const std::string& file : flags.files) {
    import.FromFile(file);
    if (flags.files.size() > 1) Err().Say(file + " is imported.", Colour::kDim);
  }
  import.Report();
  return kFine;
}

}  // namespace

void AddImportCommand(Commands& commands) {
  auto [command, flags] =
      commands.Add<ImportFlags>("import", "Load a repository's past runs from GitHub", ImportHistory);
  command.add_option("FILE", flags.files, "GitHub's job objects, as its API gives them; - for standard input");
  CLI::Option* github =
      command.add_flag("--github", flags.github, "Ask GitHub's API, for the runs that Weft lacks")->excludes("FILE");
  command.add_option("--days", flags.days, "How far back (default: 90)")->check(CLI::Range(1, 36500))->needs(github);
  command.add_option("--token-file", flags.token_file, "A token for it (default: GH_TOKEN or GITHUB_TOKEN)")
      ->type_name("FILE")
      ->needs(github);
  command.add_option("--github-repo", flags.github_repo, "Its name there, if that differs")
      ->type_name("OWNER/NAME")
      ->needs(github);
  command.add_option("--api-url", flags.api_url, "The API of a GitHub Enterprise Server")
      ->type_name("URL")
      ->needs(github);
  AddRepoFlags(command, flags);
}

}  // namespace weft::cli
