#include <sys/prctl.h>

#include <future>

#include "runner/children.h"
#include "runner/job.h"
#include "weft/runner/runner.h"

namespace weft::runner {

Reproduced Reproduce(const Options& options, protocol::Assignment assignment,
                     const std::function<void(std::string_view)>& show, const std::function<int()>& impatience) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  SetLimits(assignment.limits);
  SlotSetup setup = SetupOf(options, options.work);
  if (setup.settings.tool_cache.empty()) setup.settings.tool_cache = options.work / "tools";
  const std::vector<std::string>& gpus = options.machine.hardware.gpus;
  assignment.gpus.assign(gpus.begin(), gpus.begin() + std::min(std::ssize(gpus), std::ssize(assignment.gpus)));
  Slot slot(std::move(setup));
  Reproduced result;
  Job job(slot, std::move(assignment), [&](const protocol::Message& message) {
    const auto* finish = std::get_if<protocol::Finish>(&message);
    const protocol::Report& report = finish != nullptr ? finish->report : std::get<protocol::Report>(message);
    if (report.log) show(report.log->Text(0, INT64_MAX, false));
    if (finish != nullptr) result.finish = *finish;
  });
  const std::future<void> work = std::async(std::launch::async, [&] { RunJob(job); });
  while (work.wait_for(Duration(100)) != std::future_status::ready) {
    if (const int level = impatience(); level > 0) job.Stop({.force = level > 1});
    ReapStrays();
    job.reporter.Flush();
  }
  result.workspace = job.folders.workspace;
  return result;
}

}  // namespace weft::runner
