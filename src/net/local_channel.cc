#include <fcntl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <mutex>

#include <boost/endian/conversion.hpp>

#include "net/link.h"
#include "weft/base/text.h"
#include "weft/net/channel.h"

namespace weft::net {
namespace {

constexpr size_t kPrefixBytes = 4;

std::string LengthPrefix(size_t length) {
  std::string prefix(kPrefixBytes, '\0');
  boost::endian::store_little_u32(reinterpret_cast<unsigned char*>(prefix.data()),
                                  std::min<size_t>(length, UINT32_MAX));
  return prefix;
}

size_t LengthIn(std::string_view prefix) {
  return boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(prefix.data()));
}

class LocalLink final : public Link {
 public:
  using Link::Link;

 private:
  // Through the loop even when a message is buffered, so that a burst neither recurses nor starves others.
  void Read() override {
    if (stream().buffered().empty()) return Parse();
    stream().loop().Post([this, self = shared_from_this()] { Parse(); });
  }

  void Parse() {
    const std::string_view bytes = stream().buffered();
    const size_t length = bytes.size() < kPrefixBytes ? 0 : LengthIn(bytes);
    if (length > kMaxMessageBytes) return Fail(asio::error::message_size);
    const size_t whole = kPrefixBytes + length;
    if (bytes.size() >= whole) {
      stream().Consume(whole);
      return OnRead(std::string(bytes.substr(kPrefixBytes, length)));
    }
    stream().Fill(std::max<size_t>(whole - bytes.size(), 64 << 10),
                  [this, self = shared_from_this()](ErrorCode error) { error ? Fail(error) : Parse(); });
  }

  void Write(std::string message) override {
    std::string prefix = LengthPrefix(message.size());
    stream().Write(std::move(prefix), std::move(message),
                   [this, self = shared_from_this()](ErrorCode error) { OnWritten(error); });
  }

  void SayGoodbye() override {
    stream().loop().Post([this, self = shared_from_this()] { End(); });
  }
};

std::optional<std::string> ReceiveExactly(int socket, size_t size) {
  std::string bytes(size, '\0');
  for (size_t got = 0; got < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(recv(socket, bytes.data() + got, size - got, MSG_WAITALL));
    if (count <= 0) return std::nullopt;
    got += count;
  }
  return bytes;
}

// The caller may have inherited the socket, or made it without this flag.
void KeepFromChildren(const Descriptor& socket) { fcntl(socket.get(), F_SETFD, FD_CLOEXEC); }

}  // namespace

std::unique_ptr<Channel> OpenLocalChannel(Loop& loop, Descriptor socket) {
  KeepFromChildren(socket);
  const auto stream = std::make_shared<Stream>(loop);
  if (const ErrorCode error = stream->Adopt(std::move(socket))) {
    throw Error(Error::kSystem, "cannot open a local channel: {}", error.message());
  }
  return std::make_shared<LocalLink>(stream)->MakeChannel();
}

struct BlockingChannel::Impl {
  Descriptor socket;
  std::mutex sending;
};

BlockingChannel::BlockingChannel(Descriptor socket) : impl_(std::make_unique<Impl>()) {
  KeepFromChildren(socket);
  fcntl(socket.get(), F_SETFL, fcntl(socket.get(), F_GETFL) & ~O_NONBLOCK);
  impl_->socket = std::move(socket);
}

BlockingChannel::~BlockingChannel() = default;

int BlockingChannel::descriptor() const { return impl_->socket.get(); }

std::optional<std::string> BlockingChannel::Receive() {
  const auto prefix = ReceiveExactly(descriptor(), kPrefixBytes);
  if (!prefix) return std::nullopt;
  const size_t length = LengthIn(*prefix);
  if (length > kMaxMessageBytes) {
    throw Error(Error::kTooLarge, "a message of {} is larger than the limit of {}", FormatBytes(length),
                FormatBytes(kMaxMessageBytes));
  }
  return ReceiveExactly(descriptor(), length);
}

bool BlockingChannel::Send(std::string_view message) {
  const std::string whole_prefix = LengthPrefix(message.size());
  std::string_view prefix = whole_prefix;
  const std::lock_guard lock(impl_->sending);
  while (!prefix.empty() || !message.empty()) {
    std::array<iovec, 2> parts{
        {{const_cast<char*>(prefix.data()), prefix.size()}, {const_cast<char*>(message.data()), message.size()}}};
    const msghdr header{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    const ssize_t count = TEMP_FAILURE_RETRY(sendmsg(descriptor(), &header, MSG_NOSIGNAL));
    if (count < 0) return false;
    const size_t of_prefix = std::min<size_t>(count, prefix.size());
    prefix.remove_prefix(of_prefix);
    message.remove_prefix(count - of_prefix);
  }
  return true;
}

}  // namespace weft::net
