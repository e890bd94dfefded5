#include "net/connect.h"
#include "net/websocket.h"
#include "weft/net/channel.h"

namespace weft::net {

struct Dialer::Impl {
  static constexpr Duration kPatience = std::chrono::seconds(10);

  Impl(Loop& its_loop, const Endpoint& endpoint) : loop(its_loop), route(endpoint), deadline(its_loop) {}

  // Closing the stream is what silences the callbacks of a dial, so they can point at this object.
  ~Impl() {
    if (stream) stream->Close();
  }

  void Finish(Outcome outcome) {
    deadline.Cancel();
    if (std::holds_alternative<Error>(outcome)) stream->Close();
    stream = nullptr;
    std::exchange(done, nullptr)(std::move(outcome));
  }

  Loop& loop;
  const Route route;
  Timer deadline;
  std::shared_ptr<Stream> stream;
  std::function<void(Outcome)> done;
};

Dialer::Dialer(Loop& loop, Endpoint endpoint) : impl_(std::make_shared<Impl>(loop, endpoint)) {}

Dialer::~Dialer() = default;

void Dialer::Dial(const std::string& path, std::function<void(Outcome)> done) {
  Impl* dial = impl_.get();
  dial->done = std::move(done);
  dial->stream = std::make_shared<Stream>(dial->loop);
  dial->deadline.Start(Impl::kPatience, [dial] {
    dial->Finish(dial->route.Unreachable("no answer within " + FormatDuration(Impl::kPatience)));
  });
  Connect(dial->stream, dial->route, [dial, path](std::optional<Error> error) {
    if (error) return dial->Finish(*error);
    RequestWebSocket(dial->stream, dial->route, path, [dial, stream = dial->stream](Outcome outcome) {
      if (!stream->closed()) dial->Finish(std::move(outcome));
    });
  });
}

}  // namespace weft::net
