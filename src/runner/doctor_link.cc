// What stands between a runner and its daemon.
#include "weft/base/environment.h"
#include "weft/net/channel.h"
#include "weft/net/client.h"
#include "weft/net/server.h"
#include "weft/runner/doctor.h"

namespace weft::runner {
namespace {

Checkup CheckTls(const net::Endpoint& daemon) {
  if (daemon.url.starts_with("https:"))
    return {"TLS", Health::kOk,
            daemon.pin.empty() ? "an authority vouches for its certificate" : "its certificate is the one of WEFT_PIN"};
  const std::string host = net::HostOf(daemon.url);
  if (net::IsLoopbackAddress((host.find(':') == std::string::npos ? host : "[" + host + "]") + ":0"))
    return {"TLS", Health::kOk, "none is needed on loopback"};
  return {"TLS", Health::kWarning, "the token and secrets cross the network in plain text",
          "use the https address of the daemon or its proxy"};
}

Checkup CheckClock(Time daemons, Time before, Time after) {
  constexpr auto kHarmless = std::chrono::seconds(30);
  const Duration apart = std::max({daemons - after, before - daemons, Duration(0)});
  if (apart < kHarmless)
    return {"clock", Health::kOk,
            apart < Duration(1000) ? "within a second of the daemon's" : FormatDuration(apart) + " from the daemon's"};
  return {"clock", Health::kWarning,
          fmt::format("{} {} the daemon's, which can upset TLS and builds", FormatDuration(apart),
                      daemons > after ? "behind" : "ahead of"),
          "run `timedatectl set-ntp true` on both machines"};
}

Checkup CheckToken(const net::Endpoint& daemon) {
  net::Loop loop;
  net::Dialer dialer(loop, daemon);
  std::optional<Error> refusal;
  dialer.Dial(protocol::kConnectPath, [&](const net::Dialer::Outcome& outcome) {
    if (const Error* error = std::get_if<Error>(&outcome)) refusal = *error;
    loop.Stop();
  });
  loop.Run();
  if (!refusal) return {"token", Health::kOk, "it opens a runner's connection"};
  return {"token", Health::kFault, refusal->what(),
          refusal->kind() == Error::kDenied ? "set WEFT_TOKEN to what runner.token holds in the daemon's data folder, "
                                              "or to one from `weft token add NAME --role runner`"
                                            : "let any proxy in front of the daemon pass WebSockets"};
}

}  // namespace

std::vector<Checkup> CheckLink(const net::Endpoint& daemon) {
  const Time before = Now();
  Json health;
  try {
    health = Json::parse(net::Client({daemon.url, "", daemon.pin})
                             .Send({.target = "/healthz", .patience = std::chrono::seconds(10)})
                             .body,
                         nullptr, false);
  } catch (const Error& error) {
    if (error.kind() == Error::kDenied)
      return {{"TLS", Health::kFault, error.what(),
               "set WEFT_PIN to what the file `pin` holds in the daemon's data folder, or SSL_CERT_FILE to your "
               "authority's certificate"}};
    return {{"daemon", Health::kFault, error.what(),
             "check WEFT_URL and its http or https; that the daemon listens beyond loopback (--listen); and any "
             "firewall, HTTPS_PROXY and NO_PROXY"}};
  }
  const Time after = Now();
  if (!health.contains("version") || !health.contains("time")) {
    return {{"daemon", Health::kFault,
             health.contains("message") ? health["message"].get<std::string>()
                                        : fmt::format("what answers at {} is no Weft daemon", daemon.url),
             "set WEFT_URL to the address that `weft serve` prints"}};
  }
  const std::string version = health["version"];
  return {{"daemon", version == Version() ? Health::kOk : Health::kWarning,
           fmt::format("Weft {} at {}", version, daemon.url),
           version == Version() ? "" : fmt::format("this is {}: install the same release on both", Version())},
          CheckTls(daemon),
          CheckClock(health["time"], before, after),
          CheckToken(daemon)};
}

}  // namespace weft::runner
