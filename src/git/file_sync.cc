#include "git/file_sync.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <unordered_set>

#include <git2/sys/repository.h>

#include "git/disk.h"
#include "git/stat_cache.h"

namespace weft::git {
namespace {

constexpr std::string_view kAttributesFile = ".gitattributes";

class FileSync {
 public:
  FileSync(git_repository* repository, const Path& folder, const CheckoutOptions& options)
      : repository_(repository), root_(folder), options_(options), cache_(folder / ".git") {
    // This folder is new, so it shows what the umask allows.
    permissions_ = StatusOf(root_ / ".git/refs").value().st_mode & ACCESSPERMS;
    // The repository has no work tree, so its filters take attributes from this index and never from a job's files.
    Check(git_index_new(Out(attribute_files_)), "make an index");
    git_repository_set_index(repository_, attribute_files_.get());
  }

  void Run(const Node& root) {
    SyncFolder(root, {});
    cache_.Save();
  }

 private:
  /// What the .gitattributes files in and above a folder mean for it.
  struct Attributes {
    bool exist = false;
    bool changed = false;  ///< Since the last checkout, so that the same blob may give other bytes.
  };

  using Listing = Handle<DIR, closedir>;

  void SyncFolder(const Node& folder, Attributes attributes) {
    NoteAttributes(folder, attributes);
    const Listing listing(opendir((root_ / folder.path).c_str()));
    if (!listing) throw ErrnoError("cannot list " + (root_ / folder.path).string());
    RemoveStrays(folder, listing.get());
    for (const Node& node : folder.children) {
      if (!node.present) {
        RecordAbsent(node);
        continue;
      }
      FileStatus status{};
      fstatat(dirfd(listing.get()), node.name(), &status, AT_SYMLINK_NOFOLLOW);  // no mode means no file
      if (node.mode == GIT_FILEMODE_TREE) {
        const git_index_entry* old = cache_.Before(node.path);
        EnsureFolder(node.path, status, /*keep=*/old == nullptr || old->mode != GIT_FILEMODE_COMMIT);
        SyncFolder(node, attributes);
      } else if (node.mode == GIT_FILEMODE_COMMIT) {
        const auto& spared = options_.submodules;
        EnsureFolder(node.path, status, std::ranges::find(spared, node.path, &Submodule::path) != spared.end());
        cache_.Record(node);
      } else {
        const bool untouched = !attributes.changed && cache_.Vouches(node, status);
        cache_.Record(node, untouched ? status : SyncFile(node, status, attributes));
      }
    }
  }

  void NoteAttributes(const Node& folder, Attributes& attributes) {
    const std::string path = folder.PathOf(kAttributesFile);
    const git_index_entry* old = cache_.Before(path);
    const auto file = std::ranges::find(folder.children, path, &Node::path);
    if (file == folder.children.end() || !S_ISREG(file->mode)) {
      attributes.changed |= old != nullptr;
      return;
    }
    attributes.exist = true;
    attributes.changed |= old == nullptr || git_oid_equal(&old->id, &file->id) == 0;
    const git_index_entry entry{.mode = file->mode, .id = file->id, .path = path.c_str()};
    Check(git_index_add(attribute_files_.get(), &entry), "read " + path);
  }

  void RemoveStrays(const Node& folder, DIR* listing) {
    std::unordered_set<std::string_view> expected = {".", "..", folder.path.empty() ? ".git" : "."};
    for (const Node& node : folder.children) {
      if (node.present) expected.insert(node.name());
    }
    std::vector<std::string> strays;
    while (const dirent* entry = readdir(listing)) {
      if (!expected.contains(entry->d_name)) strays.push_back(folder.PathOf(entry->d_name));
    }
    for (const std::string& path : strays) {
      if (options_.clean) {
        RemoveTree(root_ / path);
      } else {
        RemoveIfTracked(path);
      }
    }
  }

  void RemoveIfTracked(const std::string& path) {
    if (cache_.Before(path) != nullptr) return RemoveTree(root_ / path);
    if (!cache_.HadFilesIn(path) || !IsUsableFolder(root_ / path)) return;
    for (const std::string& name : NamesIn(root_ / path)) RemoveIfTracked(Path(path) / name);
    rmdir((root_ / path).c_str());  // stays if it holds untracked files
  }

  void RecordAbsent(const Node& node) {
    if (node.mode != GIT_FILEMODE_TREE) cache_.Record(node);
    for (const Node& child : node.children) RecordAbsent(child);
  }

  void EnsureFolder(const std::string& path, const FileStatus& status, bool keep) {
    if (!keep || !S_ISDIR(status.st_mode)) return EmptyFolder(root_ / path);
    if ((status.st_mode & ACCESSPERMS) != permissions_ && chmod((root_ / path).c_str(), permissions_) != 0) {
      throw ErrnoError("cannot reset the permissions of " + (root_ / path).string());
    }
  }

  FileStatus SyncFile(const Node& node, FileStatus status, Attributes attributes) {
    const Path path = root_ / node.path;
    const BlobHandle blob = LoadBlob(repository_, &node.id);
    git_buf filtered{};
    const Handle<git_buf, git_buf_dispose> dispose(&filtered);
    std::string_view bytes = BytesOf(blob.get());
    const bool link = node.mode == GIT_FILEMODE_LINK;
    if (attributes.exist && !link && Filter(node, blob.get(), filtered)) bytes = {filtered.ptr, filtered.size};

    const mode_t mode = permissions_ & (node.mode == GIT_FILEMODE_BLOB_EXECUTABLE ? ACCESSPERMS : DEFFILEMODE);
    const bool alike = !link && status.st_mode == (S_IFREG | mode) && status.st_nlink == 1;
    if (alike && static_cast<size_t>(status.st_size) == bytes.size() && ReadFile(path) == bytes) return status;

    if (status.st_mode != 0) RemoveTree(path);
    if (!link) {
      WriteAll(OpenFile(path, O_WRONLY | O_CREAT | O_EXCL, mode).get(), bytes, path);
    } else if (symlink(std::string(bytes).c_str(), path.c_str()) != 0) {
      throw ErrnoError("cannot make the link " + path.string());
    }
    return StatusOf(path).value();
  }

  /// Applies `eol` and `ident`. False if neither is set for the file.
  bool Filter(const Node& node, git_blob* blob, git_buf& out) {
    Handle<git_filter_list, git_filter_list_free> filters;
    Check(git_filter_list_load(Out(filters), repository_, blob, node.path.c_str(), GIT_FILTER_TO_WORKTREE,
                               GIT_FILTER_NO_SYSTEM_ATTRIBUTES),
          "read the attributes of " + node.path);
    if (filters) Check(git_filter_list_apply_to_blob(&out, filters.get(), blob), "convert " + node.path);
    return filters != nullptr;
  }

  git_repository* repository_;
  const Path root_;
  const CheckoutOptions& options_;
  StatCache cache_;
  IndexHandle attribute_files_;
  mode_t permissions_ = 0;
};

}  // namespace

void SyncFiles(git_repository* repository, const Path& folder, const Node& root, const CheckoutOptions& options) {
  FileSync(repository, folder, options).Run(root);
}

}  // namespace weft::git
