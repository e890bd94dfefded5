#include "weft/forge/past_runs.h"

#include <thread>

#include "forge/client.h"

namespace weft::forge {
namespace {

constexpr size_t kRunsInPage = 100, kBytesInBatch = 4 << 20;

class PastReader {
 public:
  explicit PastReader(const PastRuns& wanted)
      : wanted_(wanted),
        client_(
            wanted.api.url, [&] { return wanted.api.token; }, std::make_shared<Pace>(false)) {}

  // Any filter would cut the list off at a thousand. A run that starts meanwhile only repeats one on the next page.
  void ReadAll() {
    for (int page = 1;; ++page) {
      expr::Value reply;
      Patiently([&] { reply = client_.Ask("GET", Route(fmt::format("?per_page={}&page={}", kRunsInPage, page))); });
      std::vector<expr::Value> runs;
      std::vector<int64_t> ids;
      size_t recent = 0;
      for (const expr::Value& run : reply["workflow_runs"].items()) {
        if (ParseTime(run["created_at"].text()) < wanted_.since) continue;
        ++recent;
        if (run["status"].text() != "completed") continue;
        runs.push_back(run);
        ids.push_back(static_cast<int64_t>(run["id"].ToNumber()));
      }
      const std::vector<int> known = wanted_.known_attempts(ids);
      for (size_t i = 0; i < runs.size(); ++i) {
        if (known.at(i) < std::max(runs[i]["run_attempt"].ToNumber(), 1.0)) ReadJobs(ids[i], runs[i]);
      }
      Flush();
      if (recent == 0 || recent < reply["workflow_runs"].items().size()) return;
    }
  }

  void Flush() {
    if (!lines_.empty()) wanted_.take(std::exchange(lines_, ""));
  }

 private:
  std::string Route(const std::string& below) const {
    return fmt::format("/repos/{}/actions/runs{}", wanted_.repo, below);
  }

  void ReadJobs(int64_t id, const expr::Value& run) {
    Json about = Json::object();
    for (const char* key : {"path", "event", "display_title", "run_number", "created_at", "pull_requests"})
      about[key] = run[key];
    about["actor"] = {{"login", run["actor"]["login"]}};
    std::string lines;
    const auto add = [&](const expr::Value& given) {
      Json job = given;
      job["run"] = about;
      if (given["head_branch"].is_null()) job["head_branch"] = run["head_branch"];
      lines += DumpJson(job) + "\n";
      return true;
    };
    try {
      Patiently([&] {
        lines.clear();
        client_.List(Route(fmt::format("/{}/jobs?filter=all&per_page=100", id)), add, false, "jobs");
      });
    } catch (const Error& error) {
      if (error.kind() != Error::kNotFound) throw;
      return;  // it has been deleted since
    }
    if ((lines_ += lines).size() >= kBytesInBatch) Flush();
  }

  void Patiently(const std::function<void()>& request) {
    constexpr int kMostFailures = 5;
    for (int failures = 0;;) {
      try {
        return request();
      } catch (const Error& error) {
        const bool rationed = client_.pace().ReadAt() > Now();
        if (error.kind() != Error::kUnavailable || (!rationed && ++failures == kMostFailures)) throw;
        Flush();
        const Duration pause = rationed ? client_.pace().ReadAt() - Now() + Duration(1) : Duration(250 << failures);
        wanted_.on_wait(fmt::format("Waiting {}: {}", FormatDuration(pause),
                                    rationed ? "the rate limit is used up" : error.what()));
        std::this_thread::sleep_for(pause);
      }
    }
  }

  const PastRuns& wanted_;
  Client client_;
  std::string lines_;
};

}  // namespace

void PastRuns::Read() const {
  PastReader reader(*this);
  try {
    reader.ReadAll();
  } catch (const Error&) {
    reader.Flush();
    throw;
  }
}

}  // namespace weft::forge
