#pragma once

#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace weft {

using Path = std::filesystem::path;

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.Release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

/// open(2), closed on exec. Like every function here, it throws an Error that names the path.
Descriptor OpenFile(const Path& path, int flags, int mode = 0666);

/// One read(2), repeated if a signal interrupts it. Returns 0 at the end.
size_t ReadSome(int fd, char* buffer, size_t size, const std::string& what);
void WriteAll(int fd, std::string_view bytes, const std::string& what);

/// Throws kTooLarge as soon as it has seen more than `limit` bytes, and names any `setting` that gives the limit.
std::string ReadFile(const Path& path, size_t limit = std::numeric_limits<size_t>::max(),
                     std::string_view setting = "");
void WriteFile(const Path& path, std::string_view bytes);

/// Replaces `path` atomically and durably with a file that only its owner can read.
void WritePrivateFile(const Path& path, std::string_view bytes);

/// Renames a file so that, once this returns, it survives a power loss under its new name.
void RenameDurably(const Path& from, const Path& to);

void MakeFolders(const Path& path);

/// Like MakeFolders, and if the last folder is new only its owner can enter it.
void MakePrivateFolder(const Path& path);

/// Removes a tree, read-only folders included, and follows no link. An absent path is fine.
void RemoveTree(const Path& path);

/// Leaves an empty folder at `path`, whatever was there.
void EmptyFolder(const Path& path);

/// The space that a tree takes on its disk. What cannot be read counts as nothing.
int64_t TreeBytes(const Path& path);

/// Throws kFull if the folder's disk has less than 64 MB free, or less than 2% if that is smaller. Work that is under
/// way can use this reserve to finish.
void CheckRoom(const Path& folder);

/// Whether `path` is `root` or lies below it, going by the names alone.
bool IsWithin(const Path& path, const Path& root);

/// Locks a folder against other processes for as long as the descriptor is open. Nothing if another holds it.
std::optional<Descriptor> TryLockFolder(const Path& folder);

/// A path that is removed, with all below it, when this goes out of scope.
class ScratchPath {
 public:
  /// Picks an unused name in `parent`, and creates nothing.
  explicit ScratchPath(const Path& parent);
  ScratchPath(const ScratchPath&) = delete;
  ScratchPath& operator=(const ScratchPath&) = delete;
  ~ScratchPath();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace weft
