#include "api/staged_upload.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::api {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPartPrefix = "part-";

std::string PartFile(const std::string& name) { return std::string(kPartPrefix) + Hex(name); }

Path UploadsFolder(const Call& call) { return call.engine.store().folder() / "uploads"; }

void RemoveAbandonedUploads(const Call& call) {
  std::error_code gone;
  for (const auto& entry : fs::directory_iterator(UploadsFolder(call), gone)) {
    const auto touched = fs::last_write_time(entry, gone);
    if (!gone && fs::file_time_type::clock::now() - touched > std::chrono::hours(6)) RemoveTree(entry);
  }
}

}  // namespace

int64_t StagedUpload::IdOf(const Json& subject) {
  return std::stoll(Hex(Sha256(DumpJson(subject))).substr(0, 12), nullptr, 16);  // a JavaScript number holds it
}

int64_t StagedUpload::Begin(const Call& call, const Json& subject, const Json& details) {
  RemoveAbandonedUploads(call);
  const Path folder = UploadsFolder(call) / fmt::format("{}-{}", call.Grant().job, IdOf(subject));
  EmptyFolder(folder);
  WriteFile(folder / "details", DumpJson(details));
  return IdOf(subject);
}

StagedUpload::StagedUpload(const Call& call, int64_t id)
    : call_(call), folder_(UploadsFolder(call) / fmt::format("{}-{}", call.Grant().job, id)) {
  if (!fs::exists(folder_)) throw Error(Error::kNotFound, "this job has begun no such upload");
}

Json StagedUpload::Details() const { return ParseJson(ReadFile(folder_ / "details")); }

void StagedUpload::AddPart(const std::string& name) const {
  fs::rename(call_.upload->path(), folder_ / PartFile(name));
  if (TreeBytes(folder_) > call_.engine.settings().max_upload_bytes + (1 << 20)) RefuseAsTooLarge();  // blocks round up
}

void StagedUpload::RefuseAsTooLarge() const {
  RemoveTree(folder_);
  throw Error(Error::kTooLarge, "the upload is larger than the limit of {} ('max_upload_gb')",
              FormatBytes(call_.engine.settings().max_upload_bytes));
}

void StagedUpload::Join(const std::vector<std::string>& names) const {
  const Path whole = folder_ / "whole";
  fs::remove(whole);  // it may be a stored file by now, under another name
  if (names.size() == 1) return fs::create_hard_link(folder_ / PartFile(names[0]), whole);
  const Descriptor target = OpenFile(whole, O_WRONLY | O_CREAT | O_TRUNC);
  int64_t size = 0;
  for (const std::string& name : names) {
    const Descriptor part = OpenFile(folder_ / PartFile(name), O_RDONLY);
    for (ssize_t copied = 0; (copied = copy_file_range(part.get(), nullptr, target.get(), nullptr, 1 << 30, 0)) != 0;) {
      if (copied < 0) throw ErrnoError("cannot join an upload's parts");
      size += copied;
    }
    if (size > call_.engine.settings().max_upload_bytes) RefuseAsTooLarge();
  }
}

void StagedUpload::JoinAll() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const std::string file = entry.path().filename();
    if (file.starts_with(kPartPrefix)) names.push_back(Unhex(file.substr(kPartPrefix.size())));
  }
  std::ranges::sort(names);
  Join(names);
}

int64_t StagedUpload::Finish(const std::function<int64_t(const Path&)>& keep) const {
  if (fs::exists(folder_ / "result")) return ParseJson(ReadFile(folder_ / "result"));
  if (!fs::exists(folder_ / "whole")) throw Error(Error::kInvalid, "the upload has no content");
  const ScratchPath taken(call_.engine.store().ScratchFolder());
  fs::create_hard_link(folder_ / "whole", taken.path());
  const int64_t id = keep(taken.path());
  WritePrivateFile(folder_ / "result", std::to_string(id));
  for (const Path& file : std::vector<Path>(fs::directory_iterator(folder_), {})) {
    if (file.filename() != "result" && file.filename() != "details") RemoveTree(file);
  }
  return id;
}

}  // namespace weft::api
