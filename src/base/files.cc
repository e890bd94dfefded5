#include "weft/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "weft/base/crypto.h"
#include "weft/base/error.h"
#include "weft/base/text.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

void SyncPath(const Path& path) {
  if (fsync(OpenFile(path, O_RDONLY).get()) != 0) throw ErrnoError("cannot save " + path.string());
}

void UnlockFolders(const Path& path) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(path, ignored))) return;
  fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (const auto& entry : fs::directory_iterator(path, ignored)) UnlockFolders(entry.path());
}

}  // namespace

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  const Descriptor old(std::exchange(fd_, other.Release()));
  return *this;
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

Descriptor OpenFile(const Path& path, int flags, int mode) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) throw ErrnoError(((flags & O_ACCMODE) == O_RDONLY ? "cannot read " : "cannot write ") + path.string());
  return file;
}

size_t ReadSome(int fd, char* buffer, size_t size, const std::string& what) {
  const ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer, size));
  if (count < 0) throw ErrnoError("cannot read " + what);
  return count;
}

void WriteAll(int fd, std::string_view bytes, const std::string& what) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (count < 0) throw ErrnoError("cannot write " + what);
    bytes.remove_prefix(count);
  }
}

std::string ReadFile(const Path& path, size_t limit, std::string_view setting) {
  const Descriptor file = OpenFile(path, O_RDONLY);
  std::string bytes;
  std::array<char, 1 << 16> buffer;
  while (const size_t count = ReadSome(file.get(), buffer.data(), buffer.size(), path)) {
    bytes.append(buffer.data(), count);
    if (bytes.size() > limit) {
      throw Error(Error::kTooLarge, "{} is larger than the limit of {}{}", path.string(), FormatBytes(limit),
                  setting.empty() ? "" : fmt::format(" ('{}')", setting));
    }
  }
  return bytes;
}

void WriteFile(const Path& path, std::string_view bytes) {
  WriteAll(OpenFile(path, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes, path);
}

void WritePrivateFile(const Path& path, std::string_view bytes) {
  const ScratchPath draft(path.parent_path());
  WriteAll(OpenFile(draft.path(), O_WRONLY | O_CREAT | O_EXCL, 0600).get(), bytes, path);
  RenameDurably(draft.path(), path);
}

void RenameDurably(const Path& from, const Path& to) {
  SyncPath(from);
  if (rename(from.c_str(), to.c_str()) != 0) throw ErrnoError("cannot write " + to.string());
  SyncPath(fs::absolute(to).parent_path());
}

void MakeFolders(const Path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  errno = error.value();
  if (error) throw ErrnoError("cannot make the folder " + path.string());
}

void MakePrivateFolder(const Path& path) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) return;
  MakeFolders(path);
  fs::permissions(path, fs::perms::owner_all);
}

void RemoveTree(const Path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  UnlockFolders(path);
  fs::remove_all(path, error);
  if (error) throw Error(Error::kSystem, "cannot remove {}: {}", path.string(), error.message());
}

void EmptyFolder(const Path& path) {
  RemoveTree(path);
  MakeFolders(path);
}

int64_t TreeBytes(const Path& path) {
  int64_t bytes = 0;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, unreadable), end;
       !unreadable && entry != end; entry.increment(unreadable)) {
    struct stat status {};
    if (lstat(entry->path().c_str(), &status) == 0) bytes += status.st_blocks * 512;
  }
  return bytes;
}

void CheckRoom(const Path& folder) {
  std::error_code unknown;
  const fs::space_info disk = fs::space(folder, unknown);
  if (unknown || disk.available >= std::min<uintmax_t>(64 << 20, disk.capacity / 50)) return;
  throw Error(Error::kFull, "the disk of {} is full", folder.string());
}

bool IsWithin(const Path& path, const Path& root) {
  const Path relative = path.lexically_normal().lexically_relative(root.lexically_normal());
  return !relative.empty() && *relative.begin() != "..";
}

std::optional<Descriptor> TryLockFolder(const Path& folder) {
  Descriptor lock = OpenFile(folder / "lock", O_RDWR | O_CREAT, 0600);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw ErrnoError("cannot lock " + folder.string());
  return std::nullopt;
}

ScratchPath::ScratchPath(const Path& parent) : path_(parent / ("weft-" + Hex(RandomBytes(8)))) {}

ScratchPath::~ScratchPath() {
  try {
    RemoveTree(path_);
  } catch (const std::exception&) {  // a leftover is better than hiding the error that unwinds this scope
  }
}

}  // namespace weft
