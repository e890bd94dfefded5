// The file is a line with the daemon's instance, and then for each report a line "JOB IS_LAST SIZE" and its bytes.
#include "runner/outbox.h"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

#include "weft/base/error.h"

namespace weft::runner {
namespace {

constexpr size_t kMostBytesInMemory = 16 << 20;
constexpr size_t kMostBytesOnTheWay = 8 << 20;
constexpr int64_t kLargestSpool = int64_t{2} << 30;

}  // namespace

Outbox::Outbox(Path file) : path_(std::move(file)), file_(OpenFile(path_, O_RDWR | O_CREAT | O_APPEND, 0600)) {
  ReadBack();
}

// A crash may have cut the last report short.
void Outbox::ReadBack() {
  const auto whole_size = static_cast<int64_t>(std::filesystem::file_size(path_));
  std::ifstream stream(path_, std::ios::binary);
  std::getline(stream, instance_);
  for (Report report; stream >> report.job >> report.is_last >> report.size && stream.get() == '\n';) {
    report.offset = stream.tellg();
    if (std::cmp_greater(report.size, whole_size - report.offset)) break;
    file_size_ = report.offset + static_cast<int64_t>(report.size);
    stream.seekg(file_size_);
    if (report.is_last) jobs_.insert(report.job);  // one that had not ended died with that process
    reports_.push_back(report);
  }
  spooled_ = reports_.size();
  if (whole_size > file_size_) std::filesystem::resize_file(path_, file_size_);
}

void Outbox::Add(model::JobId job, std::string message, bool is_last) {
  bytes_in_memory_ += message.size();
  reports_.push_back({job, is_last, message.size(), 0, std::move(message)});
}

std::optional<std::string> Outbox::Next() {
  if (sent_ == reports_.size() || bytes_on_the_way_ > kMostBytesOnTheWay) return std::nullopt;
  const Report& report = reports_[sent_];
  bytes_on_the_way_ += report.size;
  if (sent_++ >= spooled_) return report.message;
  std::string message(report.size, '\0');
  if (std::cmp_not_equal(pread(file_.get(), message.data(), message.size(), report.offset), message.size())) {
    throw ErrnoError("cannot read " + path_.string());
  }
  return message;
}

void Outbox::PopReport() {
  const Report& report = reports_.front();
  if (report.is_last) jobs_.erase(report.job);
  bytes_in_memory_ -= report.message.size();
  reports_.pop_front();
  if (spooled_ > 0 && --spooled_ == 0 && ftruncate(file_.get(), 0) == 0) file_size_ = 0;
}

void Outbox::Acknowledge(int count) {
  for (; count > 0 && sent_ > 0; --count, --sent_, ++acknowledged_) {
    bytes_on_the_way_ -= reports_.front().size;
    PopReport();
  }
}

void Outbox::Rewind() { sent_ = bytes_on_the_way_ = 0; }

void Outbox::WriteOff() {
  Rewind();
  while (!reports_.empty()) PopReport();
}

void Outbox::Spool() {
  for (; spooled_ < reports_.size() && file_size_ < kLargestSpool; ++spooled_) {
    Report& report = reports_[spooled_];
    const std::string head =
        fmt::format("{}{} {:d} {}\n", file_size_ == 0 ? instance_ + "\n" : "", report.job, report.is_last, report.size);
    try {
      WriteAll(file_.get(), head + report.message, path_);
    } catch (const Error&) {
      if (ftruncate(file_.get(), file_size_) != 0) file_size_ = kLargestSpool;  // nothing may follow half a report
      return;
    }
    report.offset = file_size_ + std::ssize(head);
    file_size_ = report.offset + static_cast<int64_t>(report.size);
    bytes_in_memory_ -= std::exchange(report.message, {}).size();
  }
}

bool Outbox::overflowing() const { return bytes_in_memory_ > kMostBytesInMemory; }

}  // namespace weft::runner
