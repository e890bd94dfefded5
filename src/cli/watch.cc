#include "cli/watch.h"

#include <atomic>
#include <csignal>
#include <thread>

#include "cli/outcome.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::cli {
namespace {

constexpr Duration kRetryPause(300);
constexpr auto kLongestOutage = std::chrono::minutes(15);

// 1 cancels the run, 2 kills its jobs, and 3 gives up waiting for that.
std::atomic<int> impatience = 0;

void OnInterrupt(int signal) {
  const int level = signal == SIGINT ? ++impatience : impatience += 2;
  if (level >= 3) std::_Exit(128 + signal);
}

class Watcher {
 public:
  Watcher(Connection& daemon, model::RunId run, const WatchOptions& options)
      : daemon_(daemon),
        route_(fmt::format("/runs/{}", run)),
        options_(options),
        progress_(Err().is_terminal() && Getenv("TERM") != "dumb" && !options.verbose) {}

  void UntilTheEnd() {
    while (view_.run.status != model::Status::kCompleted) {
      ThroughOutages([this] { Poll(); }, [this](std::string_view notice) { progress_.Print(std::string(notice)); });
    }
  }

 private:
  void Poll() {
    if (const int level = impatience; level > std::exchange(heeded_, level)) {
      progress_.Print(level == 1 ? "Cancelling. Clean-up steps still run; press Ctrl-C again to kill them.\n"
                                 : "Killing the jobs.\n");
      daemon_.Post(route_ + (level == 1 ? "/cancel" : "/cancel?force=true"));
    }
    // Changes are left to gather for a moment, but the run's end is heard at once.
    if (revision_ > 0) daemon_.Get(route_ + "?wait=0.1");
    const Json changes =
        daemon_.Get(fmt::format("{}/changes?since={}&wait={}", route_, revision_, Err().is_terminal() ? 0 : 0.4));
    const bool first = revision_ == 0;
    for (const Json& id : changes.at("removed")) view_.jobs.erase(id.get<model::JobId>());
    std::vector<model::Job> jobs = changes.at("jobs");
    std::ranges::stable_sort(
        jobs, {}, [](const model::Job& job) { return job.completed_at ? job.completed_at : job.started_at; });
    for (model::Job& job : jobs) {
      // What a rerun keeps from an earlier attempt is no news.
      if (first && job.conclusion && job.run_attempt < changes.at("run").at("run_attempt")) {
        lines_shown_[job.id] = job.log_lines;
        view_.jobs[job.id] = job;
      }
      const auto known = view_.jobs.find(job.id);
      const model::Job* before = known != view_.jobs.end() ? &known->second : nullptr;
      if (job.status != model::Status::kCompleted) progress_.Note(before, job);
      if (options_.verbose) ShowNewLines(job);
      if (job.status == model::Status::kCompleted) progress_.Note(before, job);
      view_.jobs[job.id] = std::move(job);
    }
    revision_ = changes.at("revision");
    view_.run = changes.at("run");
    view_.time_left = TimeLeft(changes.at("run"));
    progress_.Draw(view_);
  }

  void ShowNewLines(const model::Job& job) {
    int64_t& shown = lines_shown_[job.id];
    if (shown >= job.log_lines) return;
    const std::string prefix = Err().Paint(Colour::kDim, fmt::format("[{}]", SafeName(job.name))) + " ";
    shown = StreamLog(daemon_, job.id, {{"from", std::to_string(shown)}}, [&](std::string_view lines) {
              shown += std::ranges::count(lines, '\n');
              progress_.Print(ShowLog(Err(), lines, prefix));
            }).line;
  }

  Connection& daemon_;
  const std::string route_;
  const WatchOptions& options_;
  Progress progress_;
  RunView view_;
  int64_t revision_ = 0;
  int heeded_ = 0;
  std::map<model::JobId, int64_t> lines_shown_;
};

}  // namespace

void ThroughOutages(const std::function<void()>& request, const std::function<void(std::string_view)>& tell) {
  for (int failures = 0;; std::this_thread::sleep_for(kRetryPause)) {
    try {
      return request();
    } catch (const Error& error) {
      if (error.kind() != Error::kUnavailable || impatience > 0 || failures * kRetryPause > kLongestOutage) throw;
      if (failures++ == 0) tell("The daemon is out of reach. The run goes on; waiting for it to come back.\n");
    }
  }
}

LogPosition StreamLog(Connection& daemon, model::JobId job, const net::Fields& query,
                      const std::function<void(std::string_view)>& lines) {
  std::string partial;
  const auto sink = [&](std::string_view bytes) {
    const size_t whole = bytes.rfind('\n') + 1;
    if (whole > 0) lines(std::exchange(partial, {}).append(bytes.substr(0, whole)));
    partial += bytes.substr(whole);
  };
  const net::Reply reply =
      daemon.Send({.target = net::WithQuery(fmt::format("/jobs/{}/log", job), query), .sink = sink});
  return {ParseInteger(net::FindField(reply.headers, "Weft-Next-Line").value_or("")).value_or(0),
          net::FindField(reply.headers, "Weft-Job-Status") == NameOf(model::Status::kCompleted)};
}

int WatchRun(Connection& daemon, model::RunId run, const WatchOptions& options) {
  std::signal(SIGINT, OnInterrupt);
  for (const int signal : {SIGTERM, SIGHUP}) {
    if (options.local && std::signal(signal, OnInterrupt) == SIG_IGN) std::signal(signal, SIG_IGN);  // as under nohup
  }
  Watcher(daemon, run, options).UntilTheEnd();
  return ReportOutcome(daemon, run, options);
}

}  // namespace weft::cli
