#include "net/content.h"

#include <sys/stat.h>
#include <unistd.h>

#include <optional>

#include <spdlog/spdlog.h>

#include "weft/base/error.h"

namespace weft::net {
namespace {

void AbortSend(Stream& stream, const Stream::Done& done) {
  stream.Close();
  stream.loop().Post([done] { done(kSourceFailed); });
}

struct FileSend {
  std::shared_ptr<Stream> stream;
  Descriptor file;
  int64_t size = 0;
  Stream::Done done;
  int64_t offset = 0;
};

// sendfile(2) would save a copy, but it raises SIGPIPE and cannot pass through TLS.
void SendNextBlock(const std::shared_ptr<FileSend>& send, std::string head) {
  std::string block(std::min<int64_t>(kBulkBytes, send->size - send->offset), '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(pread(send->file.get(), block.data(), block.size(), send->offset));
  if (count <= 0 && !block.empty()) return AbortSend(*send->stream, send->done);
  block.resize(std::max<ssize_t>(count, 0));
  send->offset += block.size();
  send->stream->Write(std::move(head), std::move(block), [send](ErrorCode error) {
    if (error || send->offset == send->size) return send->done(error);
    SendNextBlock(send, "");
  });
}

class PieceSend : public std::enable_shared_from_this<PieceSend> {
 public:
  PieceSend(std::shared_ptr<Stream> stream, std::function<std::string()> next, bool chunked, Workers& workers,
            Stream::Done done)
      : stream_(std::move(stream)),
        next_(std::move(next)),
        chunked_(chunked),
        workers_(workers),
        done_(std::move(done)) {}

  void WriteThenAsk(std::string head, std::string body) {
    stream_->Write(std::move(head), std::move(body), [self = shared_from_this()](ErrorCode error) {
      if (error || self->stream_->closed()) return self->done_(error ? error : asio::error::operation_aborted);
      self->Ask();
    });
  }

 private:
  void Ask() {
    workers_.Post([this, self = shared_from_this()]() mutable {
      // The reference moves on, so that the stream is never destroyed on a worker.
      Loop::Impl& loop = stream_->loop();
      loop.Post([self = std::move(self), piece = Produce()]() mutable { self->Forward(std::move(piece)); });
    });
  }

  std::optional<std::string> Produce() {
    try {
      return next_();
    } catch (const std::exception& error) {
      spdlog::warn("a response was cut short: {}", error.what());
      return std::nullopt;
    }
  }

  void Forward(std::optional<std::string> piece) {
    if (!piece) return AbortSend(*stream_, done_);
    if (piece->empty()) return stream_->Write(chunked_ ? "0\r\n\r\n" : "", "", done_);
    std::string size_line;
    if (chunked_) {
      size_line = fmt::format("{:x}\r\n", piece->size());
      *piece += "\r\n";
    }
    WriteThenAsk(std::move(size_line), std::move(*piece));
  }

  const std::shared_ptr<Stream> stream_;
  const std::function<std::string()> next_;
  const bool chunked_;
  Workers& workers_;
  const Stream::Done done_;
};

}  // namespace

int64_t SizeOfFile(const Descriptor& file, const std::string& what) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0) throw ErrnoError("cannot read " + what);
  if (!S_ISREG(status.st_mode)) throw Error(Error::kInvalid, "cannot send {}: it is not a regular file", what);
  return status.st_size;
}

void SendFile(std::shared_ptr<Stream> stream, std::string head, Descriptor file, int64_t size, Stream::Done done) {
  SendNextBlock(std::make_shared<FileSend>(FileSend{std::move(stream), std::move(file), size, std::move(done)}),
                std::move(head));
}

void SendPieces(std::shared_ptr<Stream> stream, std::string head, std::function<std::string()> next, bool chunked,
                Workers& workers, Stream::Done done) {
  std::make_shared<PieceSend>(std::move(stream), std::move(next), chunked, workers, std::move(done))
      ->WriteThenAsk(std::move(head), "");
}

}  // namespace weft::net
