#include "harness.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace weft::net {
namespace {

Descriptor TcpSocket() { return Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

sockaddr_in LoopbackAt(int port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}; }

ServerOptions WithAddress(ServerOptions options) {
  if (options.address.empty()) options.address = "127.0.0.1:0";
  return options;
}

}  // namespace

TestServer::TestServer(Server::Handler handler, ServerOptions options)
    : server_(std::in_place, loop_, WithAddress(std::move(options)), std::move(handler)),
      url_(server_->local_url()),
      thread_([this] { loop_.Run(); }) {}

TestServer::~TestServer() {
  OnLoop([this] { server_.reset(); });
  loop_.Stop();
  thread_.join();
}

int TestServer::port() const { return std::stoi(url_.substr(url_.rfind(':') + 1)); }

void TestServer::OnLoop(const std::function<void()>& task) {
  const auto job = std::make_shared<std::packaged_task<void()>>(task);
  std::future<void> finished = job->get_future();
  loop_.Post([job] { (*job)(); });
  finished.get();
}

void Echo(std::shared_ptr<Exchange> exchange) {
  exchange->ReadBody({16 << 20}, [exchange] {
    const Request& request = exchange->request();
    exchange->Respond({.body = request.body.empty() ? request.path : request.body});
  });
}

RawPeer::RawPeer(int port) : socket_(TcpSocket()) {
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in address = LoopbackAt(port);
  if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw ErrnoError("cannot connect");
  }
}

bool RawPeer::Send(std::string_view bytes) {
  return send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

std::string RawPeer::ReadUntil(std::string_view end) {
  std::string text;
  char next = 0;
  while ((end.empty() || !text.ends_with(end)) && recv(socket_.get(), &next, 1, 0) == 1) text += next;
  return text;
}

std::string RawExchange(const TestServer& server, std::string_view request) {
  RawPeer peer(server.port());
  EXPECT_TRUE(peer.Send(request));
  return peer.ReadAll();
}

ScriptedServer::ScriptedServer(std::vector<std::function<void(RawPeer)>> scripts) : listener_(TcpSocket()) {
  sockaddr_in address = LoopbackAt(0);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 8) != 0 ||
      getsockname(listener_.get(), generic, &size) != 0) {
    throw ErrnoError("cannot listen");
  }
  url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  thread_ = std::thread([this, scripts = std::move(scripts)] {
    for (const auto& script : scripts) {
      Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (socket) script(RawPeer(std::move(socket)));
    }
  });
}

ScriptedServer::~ScriptedServer() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

std::string Noise(size_t size, unsigned seed) {
  std::minstd_rand random(seed);
  std::string bytes(std::min<size_t>(size, 4099), '\0');  // A prime, so that no misplaced block goes unnoticed.
  for (char& byte : bytes) byte = static_cast<char>(random());
  while (bytes.size() < size) bytes += bytes;
  bytes.resize(size);
  return bytes;
}

Error DialError(const Endpoint& endpoint) {
  Loop loop;
  auto dialer = std::make_unique<Dialer>(loop, endpoint);
  Dialer::Outcome result;
  dialer->Dial("/runner", [&](Dialer::Outcome outcome) {
    dialer.reset();
    result = std::move(outcome);
    loop.Stop();
  });
  loop.Run();
  return std::get<Error>(result);
}

Error ErrorFrom(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("no Error was thrown");
}

}  // namespace weft::net
