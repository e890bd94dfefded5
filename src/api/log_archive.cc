#include "api/log_archive.h"

#include <fcntl.h>

#include <map>

#include "api/logs.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/runner/archive.h"

namespace weft::api {
namespace {

// Without slashes and colons, and cut to 90 UTF-16 units.
std::string NameInArchive(const std::string& name) {
  const std::string whole = ReplaceAll(ReplaceAll(name, "/", ""), ":", "");
  std::string_view rest = whole;
  for (size_t units = 0; !rest.empty();) {
    const size_t bytes = FirstCharacters(rest, 1).size();
    if ((units += bytes == 4 ? 2 : 1) > 90) break;
    rest.remove_prefix(bytes);
  }
  return std::string(Trim(std::string_view(whole).substr(0, whole.size() - rest.size())));
}

// Each step that ran gets its lines, and those up to the next that no step has.
std::vector<std::pair<const model::Step*, LineRange>> PartsOfLog(const model::Job& job) {
  std::vector<std::pair<const model::Step*, LineRange>> parts;
  for (const model::Step& step : job.steps) {
    if (!step.started_at || step.conclusion == model::Conclusion::kSkipped) continue;
    const LineRange range{parts.empty() ? 0 : step.first_line, std::min(step.end_line, job.log_lines)};
    if (!parts.empty()) parts.back().second.to = std::max(parts.back().second.to, std::min(range.from, job.log_lines));
    parts.emplace_back(&step, range);
  }
  if (parts.empty()) parts.emplace_back();
  parts.back().second.to = job.log_lines;
  return parts;
}

}  // namespace

net::Response LogArchiveReply(const Call& call, const std::vector<model::Job>& jobs) {
  const store::Store& store = call.engine.store();
  store.CheckHasRoom();
  const ScratchPath folder(store.ScratchFolder());
  MakeFolders(folder.path());
  std::map<std::string, int> uses;
  for (const model::Job& job : jobs) ++uses[NameInArchive(job.name)];
  std::vector<runner::ArchiveEntry> entries;
  for (const model::Job& job : jobs) {
    // gh would show one job's log for another of the same name. For those that it misses here, it asks by id.
    const std::string name = NameInArchive(job.name);
    if (uses[name] > 1 || name.find_first_not_of('.') == std::string::npos || HasExpiredLog(store, job)) continue;
    for (const auto& [step, range] : PartsOfLog(job)) {
      const runner::ArchiveEntry& entry = entries.emplace_back(runner::ArchiveEntry{
          step != nullptr ? fmt::format("{}/{}_{}.txt", name, step->number, NameInArchive(SafeName(step->name)))
                          : fmt::format("0_{}.txt", name),
          folder.path() / std::to_string(entries.size())});
      const Descriptor file = OpenFile(entry.source, O_WRONLY | O_CREAT, 0644);
      const auto next_piece = LogPieces(store, job.id, range, true);
      for (std::string piece; !(piece = next_piece()).empty();) WriteAll(file.get(), piece, entry.source);
    }
  }
  const ScratchPath archive(store.ScratchFolder());
  runner::WriteZip(archive.path(), entries, 1, [] {});
  return FileReply(archive.path(), "application/zip", "logs.zip");
}

}  // namespace weft::api
