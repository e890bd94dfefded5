#include "weft/runner/archive.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <clocale>
#include <memory>

#include <archive.h>
#include <archive_entry.h>

#include "weft/base/compression.h"
#include "weft/base/error.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

constexpr size_t kBlockSize = 256 << 10;
constexpr size_t kSampleSize = 32 << 10;

// libarchive takes names to be in the thread's locale, and Weft's are UTF-8.
class Utf8Names {
 public:
  Utf8Names() {
    static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    before_ = uselocale(kUtf8);
  }
  Utf8Names(const Utf8Names&) = delete;
  ~Utf8Names() { uselocale(before_); }

 private:
  locale_t before_;
};

int64_t Checked(const Archive& handle, int64_t result, const std::string& action) {
  if (result >= ARCHIVE_WARN) return result;
  const char* cause = archive_error_string(handle.get());
  const int code = archive_errno(handle.get());
  throw Error(Error::kSystem, "cannot {}: {}{}", action, cause != nullptr ? cause : "the archive is damaged",
              code == ENOSPC ? " (the disk is full)" : "");
}

void WriteEntry(const Archive& writer, const ArchiveEntry& source, bool deflates, std::string& buffer,
                const Checkpoint& checkpoint) {
  struct stat status {};
  if (lstat(source.source.c_str(), &status) != 0) throw ErrnoError("cannot read " + source.source.string());
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) && !S_ISLNK(status.st_mode))
    return;  // a socket has no content
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(entry.get(), source.name.c_str());
  archive_entry_set_mode(entry.get(), status.st_mode & (S_IFMT | 0777));
  archive_entry_set_mtime(entry.get(), status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  archive_entry_set_size(entry.get(), S_ISREG(status.st_mode) ? status.st_size : 0);
  if (S_ISLNK(status.st_mode))
    archive_entry_set_symlink(entry.get(), std::filesystem::read_symlink(source.source).c_str());

  const Descriptor file = S_ISREG(status.st_mode) ? OpenFile(source.source, O_RDONLY) : Descriptor();
  const auto read_block = [&] { return file ? ReadSome(file.get(), buffer.data(), buffer.size(), source.source) : 0; };
  size_t count = read_block();
  if (deflates) {
    // Deflate crawls through what is compressed already, as wheels and tarballs are.
    const std::string_view sample = std::string_view(buffer).substr(0, std::min(count, kSampleSize));
    const bool shrinks = Compress(sample).size() < sample.size() * 9 / 10;
    shrinks ? archive_write_zip_set_compression_deflate(writer.get())
            : archive_write_zip_set_compression_store(writer.get());
  }
  const std::string action = "pack " + source.source.string();
  Checked(writer, archive_write_header(writer.get(), entry.get()), action);
  for (; count > 0; count = read_block()) {
    checkpoint();
    if (Checked(writer, archive_write_data(writer.get(), buffer.data(), count), action) == 0)
      break;  // it has grown since
  }
}

void WriteEntries(const Archive& writer, const Path& file, const std::vector<ArchiveEntry>& entries, bool deflates,
                  const Checkpoint& checkpoint) {
  archive_write_set_bytes_per_block(writer.get(), kBlockSize);
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  Checked(writer, archive_write_open_filename(writer.get(), file.c_str()), "write " + file.string());
  std::string buffer(kBlockSize, '\0');
  for (const ArchiveEntry& entry : entries) WriteEntry(writer, entry, deflates, buffer, checkpoint);
  Checked(writer, archive_write_close(writer.get()), "write " + file.string());
}

Path CheckedName(archive_entry* entry, bool links_allowed) {
  const char* text = archive_entry_pathname(entry);
  Path name = text != nullptr ? text : "";
  const auto type = archive_entry_filetype(entry);
  const bool plain = type == AE_IFREG || type == AE_IFDIR || (type == AE_IFLNK && links_allowed);
  if (name.empty() || name.is_absolute() || std::ranges::find(name, "..") != name.end() || !plain ||
      archive_entry_hardlink(entry) != nullptr) {
    throw Error(Error::kInvalid, "the archive's entry '{}' is no plain file inside its folder", name.string());
  }
  return name;
}

size_t Extract(const Archive& reader, const Path& file, bool is_cache, const std::function<Path(const Path&)>& place,
               const Checkpoint& checkpoint) {
  const Archive disk(archive_write_disk_new(), archive_free);
  archive_write_disk_set_options(disk.get(), ARCHIVE_EXTRACT_SECURE_SYMLINKS | ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                                                 (is_cache ? ARCHIVE_EXTRACT_TIME : 0));
  Checked(reader, archive_read_open_filename(reader.get(), file.c_str(), kBlockSize), "open the archive");
  size_t files = 0;
  for (archive_entry* entry = nullptr;
       Checked(reader, archive_read_next_header(reader.get(), &entry), "read the archive") != ARCHIVE_EOF;) {
    const Path target = place(CheckedName(entry, is_cache));
    const std::string action = "unpack " + target.string();
    archive_entry_set_pathname(entry, target.c_str());
    files += archive_entry_filetype(entry) == AE_IFREG ? 1 : 0;
    Checked(disk, archive_write_header(disk.get(), entry), action);
    const void* block = nullptr;
    size_t size = 0;
    for (la_int64_t offset = 0;;) {
      // A bad checksum and a failed write are mere warnings to libarchive.
      const auto strictly = [](int64_t result) { return result == ARCHIVE_WARN ? ARCHIVE_FAILED : result; };
      if (Checked(reader, strictly(archive_read_data_block(reader.get(), &block, &size, &offset)), action) ==
          ARCHIVE_EOF)
        break;
      if (checkpoint) checkpoint();
      Checked(disk, strictly(archive_write_data_block(disk.get(), block, size, offset)), action);
    }
    Checked(disk, archive_write_finish_entry(disk.get()), action);
  }
  Checked(disk, archive_write_close(disk.get()), "unpack the archive");
  return files;
}

}  // namespace

void WriteZip(const Path& file, const std::vector<ArchiveEntry>& entries, int level, const Checkpoint& checkpoint) {
  const Utf8Names names;
  const Archive writer(archive_write_new(), archive_free);
  archive_write_set_format_zip(writer.get());
  archive_write_set_format_option(writer.get(), "zip", "compression-level", std::to_string(level).c_str());
  WriteEntries(writer, file, entries, level > 0, checkpoint);
}

void WriteTarball(const Path& file, const std::vector<ArchiveEntry>& entries, const Checkpoint& checkpoint) {
  const Utf8Names names;
  const Archive writer(archive_write_new(), archive_free);
  archive_write_set_format_pax(writer.get());
  archive_write_set_format_option(writer.get(), "pax", "hdrcharset", "BINARY");
  archive_write_add_filter_zstd(writer.get());
  archive_write_set_filter_option(writer.get(), "zstd", "compression-level", "1");
  WriteEntries(writer, file, entries, false, checkpoint);
}

size_t ExtractZip(const Path& file, const Path& folder, const Checkpoint& checkpoint) {
  const Utf8Names names;
  const Archive reader(archive_read_new(), archive_free);
  archive_read_support_format_zip_seekable(reader.get());
  MakeFolders(folder);
  return Extract(
      reader, file, false, [root = std::filesystem::canonical(folder)](const Path& name) { return root / name; },
      checkpoint);
}

size_t ExtractTarball(const Path& file, const std::vector<Path>& roots, const Checkpoint& checkpoint) {
  const Utf8Names names;
  const Archive reader(archive_read_new(), archive_free);
  archive_read_support_format_tar(reader.get());
  archive_read_support_filter_zstd(reader.get());
  // Resolved before anything is written, so that no link from the archive counts.
  std::vector<Path> resolved(roots.size());
  std::ranges::transform(roots, resolved.begin(),
                         [](const Path& root) { return std::filesystem::weakly_canonical(root); });
  const auto place = [&](const Path& name) {
    const std::string& text = name.native();
    const size_t slash = std::min(text.find('/'), text.size());
    const auto index = static_cast<size_t>(ParseInteger(text.substr(0, slash)).value_or(-1));
    if (index >= resolved.size()) throw Error(Error::kInvalid, "the archive's entry '{}' is of other paths", text);
    return Path(resolved[index].native() + text.substr(slash));
  };
  return Extract(reader, file, true, place, checkpoint);
}

}  // namespace weft::runner
