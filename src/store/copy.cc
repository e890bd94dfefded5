#include "weft/store/copy.h"

#include <fcntl.h>
#include <unistd.h>

#include "store/layout.h"
#include "store/migrations.h"

namespace weft::store {
namespace {

namespace fs = std::filesystem;

bool CopyIfPresent(const Path& from, const Path& to) {
  std::error_code error;
  fs::copy_file(from, to, error);
  if (!error || error == std::errc::no_such_file_or_directory) return !error;
  errno = error.value();
  throw ErrnoError("cannot copy " + from.string());
}

// Stored files never change, so one that is still there is the one that the rows mean.
void CopyStoredFiles(Connection& copy, const Path& from, const Path& to, CopySummary& summary) {
  MakePrivateFolder(to);
  for (const std::string table : {"artifacts", "caches"}) {
    for (const std::string& name : copy.Query("SELECT file FROM " + table).All<std::string>()) {
      if (IsWithin(to / name, to) && CopyIfPresent(from / name, to / name)) {
        ++summary.files;
      } else {
        summary.missing_files += copy.Execute("DELETE FROM " + table + " WHERE file = ?", name);
      }
    }
  }
}

}  // namespace

CopySummary CopyData(const Path& from, const Path& to, const std::vector<std::string>& also) {
  if (!fs::exists(from / kDatabaseFile)) throw Error(Error::kNotFound, "{} holds no data of Weft's", from.string());
  if (fs::exists(to) && !(fs::is_directory(to) && fs::is_empty(to))) {
    throw Error(Error::kConflict, "{} is not empty: move it away, or name a new folder", to.string());
  }
  // An empty folder may be a mount point or a link, which no rename could replace.
  const bool in_place = fs::exists(to);
  const Path target = fs::absolute(to / "x").lexically_normal().parent_path();
  const ScratchPath draft(in_place ? target : target.parent_path());
  MakePrivateFolder(draft.path());
  OpenFile(draft.path() / kDatabaseFile, O_WRONLY | O_CREAT, 0600);
  {
    Connection source(from / kDatabaseFile, false);
    CheckFormat(source);
    source.Execute("VACUUM INTO ?", (draft.path() / kDatabaseFile).string());
  }
  CopySummary summary;
  {
    Connection copy(draft.path() / kDatabaseFile, true);
    summary.runs = copy.Query("SELECT count(*) FROM runs").First<int64_t>().value();
    // Those machines are the original daemon's, and it may still be running.
    copy.RunScript("DELETE FROM tokens WHERE name IN (SELECT name FROM allocations); DELETE FROM allocations");
    CopyStoredFiles(copy, from / kFilesFolder, draft.path() / kFilesFolder, summary);
  }
  for (const std::string& name : also) CopyIfPresent(from / name, draft.path() / name);
  summary.bytes = TreeBytes(draft.path());
  if (syncfs(OpenFile(draft.path(), O_RDONLY).get()) != 0) throw ErrnoError("cannot save " + to.string());
  if (!in_place) {
    RenameDurably(draft.path(), target);
    return summary;
  }
  // The database comes last, since without it the folder does not pass for a copy.
  for (const Path& entry : std::vector<Path>(fs::directory_iterator(draft.path()), {})) {
    if (entry.filename() != kDatabaseFile) fs::rename(entry, target / entry.filename());
  }
  RenameDurably(draft.path() / kDatabaseFile, target / kDatabaseFile);
  return summary;
}

}  // namespace weft::store
