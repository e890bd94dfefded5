#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <git2.h>

#include "weft/base/error.h"
#include "weft/base/files.h"

namespace weft::git {

template <auto Free>
struct Freer {
  void operator()(auto* handle) const { Free(handle); }
};
template <typename T, auto Free>
using Handle = std::unique_ptr<T, Freer<Free>>;

using BlobHandle = Handle<git_blob, git_blob_free>;
using CommitHandle = Handle<git_commit, git_commit_free>;
using ConfigHandle = Handle<git_config, git_config_free>;
using EntryHandle = Handle<git_tree_entry, git_tree_entry_free>;
using IndexHandle = Handle<git_index, git_index_free>;
using ObjectHandle = Handle<git_object, git_object_free>;
using OdbHandle = Handle<git_odb, git_odb_free>;
using ReferenceHandle = Handle<git_reference, git_reference_free>;
using RemoteHandle = Handle<git_remote, git_remote_free>;
using TreeHandle = Handle<git_tree, git_tree_free>;

/// Not for sharing between threads: each operation opens its own, which is cheap.
using Repository = Handle<git_repository, git_repository_free>;

/// Stands for a handle as libgit2's output parameter. The handle is set when the whole expression ends.
template <typename Owner>
class Out {
 public:
  explicit Out(Owner& owner) : owner_(owner) {}
  Out(const Out&) = delete;
  ~Out() { owner_.reset(made_); }
  operator typename Owner::pointer *() { return &made_; }

 private:
  Owner& owner_;
  typename Owner::pointer made_ = nullptr;
};

/// Sets libgit2 up on first use. The functions here that take no handle call it themselves.
void StartLibrary();

/// What libgit2 last complained of on this thread.
std::string LastError();

/// Throws kSystem, as "cannot ACTION: cause", if libgit2 returned an error.
void Check(int status, std::string_view action);

/// Whether the text is the 40 lower-case digits of an object id.
bool IsWholeId(std::string_view text);
bool IsRefName(const std::string& name);

/// Throws kInvalid unless IsWholeId.
git_oid ParseId(std::string_view text);
std::string FormatId(const git_oid* id);

/// Opens one of Weft's repositories, without a work tree and with no config but its own.
Repository OpenOwn(const Path& git_folder);

/// Opens someone's repository, whoever owns it, with their config. Null if there is none at `folder` or, with
/// `search`, above it.
Repository OpenForeign(const Path& folder, bool search = false);

OdbHandle ObjectsOf(git_repository* repository);
bool HasObject(git_repository* repository, const std::string& id);

/// Throws kNotFound if the repository lacks it.
CommitHandle LoadCommit(git_repository* repository, const std::string& sha);
TreeHandle LoadTree(git_repository* repository, const git_oid* id);
BlobHandle LoadBlob(git_repository* repository, const git_oid* id);
std::string_view BytesOf(const git_blob* blob);

/// The commit that an object is or, as a tag, leads to. Empty if it is missing or something else.
std::string PeelToCommit(git_repository* repository, const std::string& id);

}  // namespace weft::git
