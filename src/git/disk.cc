#include "git/disk.h"

#include <unistd.h>

#include <tuple>

#include "weft/base/error.h"

namespace weft::git {

std::optional<FileStatus> StatusOf(const Path& path) {
  FileStatus status;
  if (lstat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

bool IsUsableFolder(const Path& path) {
  const auto status = StatusOf(path);
  return status && S_ISDIR(status->st_mode) && access(path.c_str(), R_OK | W_OK | X_OK) == 0;
}

std::string ReadIfPlain(const Path& path) {
  const auto status = StatusOf(path);
  return status && S_ISREG(status->st_mode) && access(path.c_str(), R_OK) == 0 ? ReadFile(path) : "";
}

void UpdateFile(const Path& path, std::string_view bytes) {
  if (ReadIfPlain(path) == bytes) return;
  const ScratchPath draft(path.parent_path());
  WriteFile(draft.path(), bytes);
  if (rename(draft.path().c_str(), path.c_str()) != 0) throw ErrnoError("cannot write " + path.string());
}

std::vector<std::string> NamesIn(const Path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) names.push_back(entry.path().filename());
  if (error) throw Error(Error::kSystem, "cannot list {}: {}", folder.string(), error.message());
  return names;
}

void RemoveAllBut(const Path& folder, const std::set<std::string>& kept) {
  for (const std::string& name : NamesIn(folder)) {
    if (!kept.contains(name)) RemoveTree(folder / name);
  }
}

bool ChangedBefore(const FileStatus& file, const FileStatus& record) {
  return std::tie(file.st_ctim.tv_sec, file.st_ctim.tv_nsec) < std::tie(record.st_mtim.tv_sec, record.st_mtim.tv_nsec);
}

}  // namespace weft::git
