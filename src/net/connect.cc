#include "net/connect.h"

#include <deque>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include "net/parser.h"
#include "net/pin.h"
#include "net/tls.h"
#include "weft/base/text.h"

namespace weft::net {
namespace {

using asio::ip::tcp;

// An address that swallows packets, as with broken IPv6, must leave time for the host's others.
constexpr auto kTimePerAddress = std::chrono::seconds(3);

std::optional<asio::ip::address> NumericHost(const std::string& host) {
  ErrorCode error;
  const auto address = asio::ip::make_address(host, error);
  return error ? std::nullopt : std::optional(address);
}

// What OpenSSL makes of "HTTP/" in place of a record's header, which differs between its versions.
bool AnsweredWithoutTls(ErrorCode error) {
  if (error.category() != asio::error::get_ssl_category()) return false;
  const int reason = ERR_GET_REASON(error.value());
  return reason == SSL_R_WRONG_VERSION_NUMBER || reason == SSL_R_PACKET_LENGTH_TOO_LONG;
}

class Connector : public std::enable_shared_from_this<Connector> {
 public:
  Connector(std::shared_ptr<Stream> stream, Route route, std::function<void(std::optional<Error>)> done)
      : stream_(std::move(stream)), route_(std::move(route)), done_(std::move(done)), timer_(stream_->loop().io) {}

  void Resolve() {
    const auto& [host, port] = route_.proxy ? route_.proxy->address : route_.address;
    // Asio resolves on a thread of its own, which these hosts can do without.
    if (const auto address = NumericHost(host)) {
      candidates_ = {{*address, port}};
    } else if (host == "localhost") {
      candidates_ = {{asio::ip::address_v4::loopback(), port}, {asio::ip::address_v6::loopback(), port}};
    }
    if (!candidates_.empty()) return Soon(&Connector::TryNext, {});
    resolver_.emplace(stream_->loop().io)
        .async_resolve(host, std::to_string(port), tcp::resolver::numeric_service,
                       [then = Then(&Connector::TryNext), this](ErrorCode error, tcp::resolver::results_type found) {
                         candidates_.assign(found.begin(), found.end());
                         then(error);
                       });
  }

 private:
  using Step = void (Connector::*)(ErrorCode);

  Stream::Done Then(Step step) {
    return [self = shared_from_this(), step](ErrorCode error) {
      if (!self->stream_->closed()) (*self.*step)(error);
    };
  }

  void Soon(Step step, ErrorCode error) {
    stream_->loop().Post([then = Then(step), error] { then(error); });
  }

  void Fail(std::string_view cause) { done_(route_.Unreachable(cause)); }

  void TryNext(ErrorCode failure) {
    if (!first_failure_) first_failure_ = failure;
    if (candidates_.empty()) return Fail(first_failure_.message());
    const tcp::endpoint peer = candidates_.front();
    candidates_.pop_front();
    Descriptor socket = NewSocket(peer.protocol().family());
    if (!socket) return TryNext({errno, boost::system::system_category()});
    if (const ErrorCode error = stream_->Adopt(std::move(socket))) return TryNext(error);
    stream_->socket().async_connect(peer, Then(&Connector::OnConnected));
    if (candidates_.empty()) return;
    timer_.expires_after(kTimePerAddress);
    timer_.async_wait(Then(&Connector::OnSlow));
  }

  void OnSlow(ErrorCode cancelled) {
    if (!cancelled && !connected_) stream_->socket().cancel(cancelled);
  }

  void OnConnected(ErrorCode error) {
    timer_.cancel();
    if (error) return TryNext(error == asio::error::operation_aborted ? asio::error::timed_out : error);
    connected_ = true;
    if (route_.proxy) return AskForTunnel(*route_.proxy);
    if (route_.secure) return ShakeHands();
    done_(std::nullopt);
  }

  void AskForTunnel(const Proxy& proxy) {
    std::string head = fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n", route_.address.ToString());
    AppendFields(head, proxy.headers);
    tunnel_reply_.skip(true);
    stream_->Write(head + "\r\n", "", Then(&Connector::ReadTunnelReply));
  }

  void ReadTunnelReply(ErrorCode error) {
    if (!error) error = tunnel_reply_.TakeHead(*stream_);
    if (error) return Fail(error.message());
    if (!tunnel_reply_.is_header_done()) return stream_->Fill(kMaxHeadBytes, Then(&Connector::ReadTunnelReply));
    const int status = tunnel_reply_.head().status;
    if (status / 100 != 2) return Fail(fmt::format("the proxy answered {}", Trim(StatusText(status))));
    ShakeHands();
  }

  void ShakeHands() {
    Stream::Tls& tls = stream_->Secure(route_.pin.empty() ? TrustingContext() : PinningContext());
    session_ = tls.native_handle();
    const std::string& host = route_.address.host;
    const bool named = NumericHost(host)
                           ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session_), host.c_str())
                           : SSL_set1_host(session_, host.c_str()) && SSL_set_tlsext_host_name(session_, host.c_str());
    if (!named) return Fail("its host name cannot be used with TLS");
    tls.async_handshake(asio::ssl::stream_base::client, Then(&Connector::OnShaken));
  }

  void OnShaken(ErrorCode error) {
    const bool pinned = !route_.pin.empty();
    if (!error) return done_(pinned ? CheckPin() : std::nullopt);
    if (AnsweredWithoutTls(error)) return Fail("it does not speak TLS; use http:// in place of https://");
    const auto verdict = SSL_get_verify_result(session_);
    if (pinned || verdict == X509_V_OK) return Fail("the TLS handshake failed: " + error.message());
    const char* advice = verdict == X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT
                             ? "set WEFT_PIN to the fingerprint that `weft serve` printed"
                             : "if a private authority signed it, name that authority's certificate in SSL_CERT_FILE";
    done_(Error(Error::kDenied, "cannot trust the certificate of {}: {}; {}", route_.url,
                X509_verify_cert_error_string(verdict), advice));
  }

  std::optional<Error> CheckPin() const {
    const X509* certificate = SSL_get0_peer_certificate(session_);
    const std::string shown = certificate ? PinOf(*certificate) : "missing";
    if (shown == route_.pin) return std::nullopt;
    return Error(Error::kDenied,
                 "cannot trust the certificate of {}: its fingerprint is {}, but the pin is {}; if the certificate was "
                 "replaced, set WEFT_PIN to the fingerprint that `weft serve` printed",
                 route_.url, shown, route_.pin);
  }

  const std::shared_ptr<Stream> stream_;
  const Route route_;
  const std::function<void(std::optional<Error>)> done_;
  std::optional<tcp::resolver> resolver_;
  std::deque<tcp::endpoint> candidates_;
  ErrorCode first_failure_;
  asio::steady_timer timer_;
  bool connected_ = false;
  ResponseParser tunnel_reply_;
  SSL* session_ = nullptr;
};

}  // namespace

void Connect(std::shared_ptr<Stream> stream, Route route, std::function<void(std::optional<Error>)> done) {
  std::make_shared<Connector>(std::move(stream), std::move(route), std::move(done))->Resolve();
}

}  // namespace weft::net
