#include "git/held_packs.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "git/history.h"
#include "git/packer.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::git {
namespace {

constexpr size_t kMostHeldPacks = 12;

/// How much the later packs may outgrow the first before they count as mostly garbage.
constexpr int64_t kSpareBytes = 16 << 20;

}  // namespace

HeldPacks::HeldPacks(const Path& git_folder) : record_(git_folder / kFileName), folder_(git_folder / "objects/pack") {
  const bool reachable = IsUsableFolder(git_folder) && IsUsableFolder(folder_.parent_path()) && IsUsableFolder(folder_);
  if (reachable && Load() && !Overgrown()) return;
  holding_.clear();
  packs_.clear();
}

void HeldPacks::Sweep(bool keep) {
  if (!keep || packs_.empty()) {
    packs_.clear();
    RemoveTree(folder_.parent_path());
  }
  MakeFolders(folder_);
  RemoveAllBut(folder_.parent_path(), {"pack"});
  MakeFolders(folder_.parent_path() / "info");
  std::set<std::string> kept;
  for (const Held& pack : packs_) {
    for (const Path& file : FilesOf(pack.name)) kept.insert(file.filename());
  }
  RemoveAllBut(folder_, kept);
}

void HeldPacks::Add(const Path& file) {
  StartLibrary();
  const std::string action = "unpack " + file.string();
  Handle<git_indexer, git_indexer_free> indexer;
  git_indexer_progress progress{};
  Check(git_indexer_new(Out(indexer), folder_.c_str(), 0, nullptr, nullptr), action);
  const Descriptor source = OpenFile(file, O_RDONLY);
  std::vector<char> buffer(1 << 18);
  while (const size_t count = ReadSome(source.get(), buffer.data(), buffer.size(), file)) {
    Check(git_indexer_append(indexer.get(), buffer.data(), count, &progress), action);
  }
  Check(git_indexer_commit(indexer.get(), &progress), action);
  Hold(fmt::format("pack-{}", git_indexer_name(indexer.get())));
}

void HeldPacks::Save(git_repository* repository, const std::string& holding) {
  if (packs_.size() > kMostHeldPacks) {
    std::vector<std::string> later;
    for (; packs_.size() > 1; packs_.pop_back()) later.push_back(packs_.back().name);
    Hold(MergePacks(repository, later));
  }
  std::string text = holding + "\n";
  for (const Held& pack : packs_) text += fmt::format("{} {} {}\n", pack.name, StampOf(pack.name), pack.digest);
  RemoveTree(record_);
  WriteFile(record_, Hex(Sha256(text)) + "\n" + text);
}

bool HeldPacks::Load() {
  const std::string record = ReadIfPlain(record_);
  std::string_view text = record;
  const std::string_view checksum = TakeLine(text);
  if (checksum != Hex(Sha256(text))) return false;
  holding_ = TakeLine(text);
  const FileStatus written = StatusOf(record_).value();
  while (!text.empty()) {
    const std::vector<std::string> words = SplitList(TakeLine(text), " ");
    if (words.size() != 3 || !words[0].starts_with("pack-") || !IsWholeId(words[0].substr(5))) return false;
    const Held& pack = packs_.emplace_back(Held{words[0], words[1], words[2]});
    bool untouched = StampOf(pack.name) == pack.stamp;
    for (const Path& file : FilesOf(pack.name)) {
      const auto status = StatusOf(file);
      if (!status || !S_ISREG(status->st_mode) || access(file.c_str(), R_OK) != 0) return false;
      untouched = untouched && ChangedBefore(*status, written);
    }
    if (!untouched && DigestOf(pack.name) != pack.digest) return false;
  }
  return !packs_.empty() && !HeldCommit(holding_).empty();
}

bool HeldPacks::Overgrown() const {
  const auto size = [&](const Held& pack) { return StatusOf(FilesOf(pack.name).front()).value().st_size; };
  int64_t total = 0;
  for (const Held& pack : packs_) total += size(pack);
  return total > 2 * size(packs_.front()) + kSpareBytes;
}

void HeldPacks::Hold(const std::string& name) {
  if (std::ranges::find(packs_, name, &Held::name) == packs_.end()) packs_.push_back({name, "", DigestOf(name)});
}

std::vector<Path> HeldPacks::FilesOf(const std::string& name) const {
  return {folder_ / (name + ".pack"), folder_ / (name + ".idx")};
}

std::string HeldPacks::StampOf(const std::string& name) const {
  std::string stamp;
  for (const Path& file : FilesOf(name)) {
    const FileStatus status = StatusOf(file).value_or(FileStatus{});
    stamp += fmt::format("{}:{}:{}.{};", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return stamp;
}

std::string HeldPacks::DigestOf(const std::string& name) const {
  std::string digest;
  for (const Path& file : FilesOf(name)) digest += Hex(Sha256OfFile(file));
  return digest;
}

}  // namespace weft::git
