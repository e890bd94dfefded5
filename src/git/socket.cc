#include "git/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <condition_variable>
#include <cstring>
#include <mutex>
#include <system_error>
#include <thread>

#include <git2/sys/stream.h>
#if __has_include(<git2/sys/errors.h>)
#include <git2/sys/errors.h>
#endif

#include "git/library.h"

namespace weft::git {
namespace {

thread_local SilenceLimit* current_silence_limit = nullptr;

/// libgit2's SSH transport takes any stream for its own kind and reads the descriptor from this place in it.
struct StreamLayout {
  git_stream callbacks;
  const char* unused_host;
  const char* unused_port;
  int descriptor;
};

int StreamError(const std::string& message) {
  git_error_set_str(GIT_ERROR_NET, message.c_str());
  return -1;
}

class SocketStream : public StreamLayout {
 public:
  SocketStream(const char* host, const char* port, SilenceLimit& silence)
      : StreamLayout{}, host_(host), port_(port), silence_(silence) {
    callbacks.version = GIT_STREAM_VERSION;
    callbacks.connect = [](git_stream* self) { return Of(self)->Connect(); };
    callbacks.read = [](git_stream* self, void* bytes, size_t size) {
      return Reported(TEMP_FAILURE_RETRY(recv(Of(self)->descriptor, bytes, size, 0)));
    };
    callbacks.write = [](git_stream* self, const char* bytes, size_t size, int) {
      return Reported(TEMP_FAILURE_RETRY(send(Of(self)->descriptor, bytes, size, MSG_NOSIGNAL)));
    };
    callbacks.close = [](git_stream*) { return 0; };
    callbacks.free = [](git_stream* self) { delete Of(self); };
    descriptor = -1;
  }

 private:
  static SocketStream* Of(git_stream* stream) {
    return static_cast<SocketStream*>(reinterpret_cast<StreamLayout*>(stream));
  }

  static ssize_t Reported(ssize_t count) { return count < 0 ? StreamError(std::strerror(errno)) : count; }

  int Connect() {
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    Handle<addrinfo, freeaddrinfo> addresses;
    if (const int status = getaddrinfo(host_.c_str(), port_.c_str(), &hints, Out(addresses)); status != 0) {
      return StreamError(fmt::format("cannot find {}: {}", host_, gai_strerror(status)));
    }
    int cause = 0;
    for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
      if (Dial(*address)) return StartWatching();
      cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    }
    return StreamError(fmt::format("cannot connect to {}: {}", host_, std::strerror(cause)));
  }

  bool Dial(const addrinfo& address) {
    socket_ = Descriptor(socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    descriptor = socket_.get();
    const auto milliseconds = silence_.limit().count();
    const timeval timeout{milliseconds / 1000, milliseconds % 1000 * 1000};
    const int on = 1;
    setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);  // bounds connect(2) too
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return TEMP_FAILURE_RETRY(connect(descriptor, address.ai_addr, address.ai_addrlen)) == 0;
  }

  int StartWatching() {
    try {
      watcher_ = std::jthread([this](const std::stop_token& stop) { Watch(stop); });
      return 0;
    } catch (const std::system_error& error) {  // must not unwind through libgit2
      return StreamError(error.what());
    }
  }

  /// A timeout on reads would not do: libssh2 polls the descriptor itself.
  void Watch(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    for (Duration silent{0}; silent < silence_.limit();) {
      alarm.wait_for(lock, stop, silence_.limit() - silent, [] { return false; });
      tcp_info info{};
      socklen_t size = sizeof info;
      if (stop.stop_requested() || getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size) != 0) return;
      silent = Duration(info.tcpi_last_data_recv);
    }
    silence_.Reach();
    shutdown(descriptor, SHUT_RDWR);
  }

  const std::string host_;
  const std::string port_;
  SilenceLimit& silence_;
  Descriptor socket_;
  std::jthread watcher_;  // last, so that it ends before the socket closes
};

}  // namespace

void RegisterSockets() {
  git_stream_registration registration{.version = GIT_STREAM_VERSION};
  registration.init = [](git_stream** out, const char* host, const char* port) {
    if (current_silence_limit == nullptr) return StreamError("a connection needs a limit on silence");
    *out = &(new SocketStream(host, port, *current_silence_limit))->callbacks;
    return 0;
  };
  Check(git_stream_register(GIT_STREAM_STANDARD, &registration), "start libgit2");
}

SilenceLimit::SilenceLimit(Duration limit) : limit_(limit) { current_silence_limit = this; }

SilenceLimit::~SilenceLimit() { current_silence_limit = nullptr; }

}  // namespace weft::git
