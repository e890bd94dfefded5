#include "runner/results.h"

#include "runner/daemon_client.h"
#include "runner/junit.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::runner {

model::TestResults ReadTestResults(Job& job) {
  return ResultsInJUnitFiles({job.folders.workspace, job.folders.temp}, job.checked_out_at,
                             [&](std::string_view text) { return job.reporter.Masked(text); });
}

void SendBenchmarks(Job& job) {
  namespace fs = std::filesystem;
  // A link may have been made in a container, to a file that only the machine has.
  if (job.assignment.reproduction || !fs::is_directory(fs::symlink_status(job.folders.benchmarks))) return;
  std::optional<Error> refusal;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(job.folders.benchmarks)) {
    const Path extension = ToLower(entry.path().extension().native());
    if (!fs::is_regular_file(entry.symlink_status()) || (extension != ".json" && extension != ".jsonl")) continue;
    const std::string name = job.reporter.Masked(entry.path().lexically_relative(job.folders.benchmarks).native());
    try {
      const Path masked = job.NewFile();
      WriteFile(masked, job.reporter.Masked(DecodeText(ReadFile(entry.path(), protocol::kLargestBenchmarkFile))));
      const Json stored = DaemonClient(job, [&] {
                            return job.urge.load();
                          }).Upload(net::WithQuery("/benchmarks", {{"file", name}}), masked);
      job.reporter.Log(fmt::format("Recorded {} from {}.", Count(stored.at("results"), "benchmark result"), name));
    } catch (const Error& error) {
      if (!refusal) refusal = error;
    }
  }
  if (refusal) throw Error(refusal->kind(), "Benchmark results were not recorded: {}", refusal->what());
}

}  // namespace weft::runner
