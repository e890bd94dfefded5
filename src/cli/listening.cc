#include "cli/listening.h"

#include <ifaddrs.h>
#include <netdb.h>

#include <array>
#include <set>

#include "weft/base/environment.h"
#include "weft/base/text.h"
#include "weft/net/certificate.h"
#include "weft/net/server.h"

namespace weft::cli {
namespace {

// Weft's own clients go by the pin. These are for Node.js and curl, which also check the name.
std::vector<std::string> NamesOfThisMachine(const std::string& address, const std::string& public_url) {
  std::set<std::string> names = {"localhost", HostName(), net::HostOf("https://" + address)};
  if (!public_url.empty()) names.insert(net::HostOf(public_url));
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) throw ErrnoError("cannot list this machine's addresses");
  for (const ifaddrs* interface = interfaces; interface != nullptr; interface = interface->ifa_next) {
    std::array<char, NI_MAXHOST> host{};
    if (interface->ifa_addr != nullptr && getnameinfo(interface->ifa_addr, sizeof(sockaddr_in6), host.data(),
                                                      host.size(), nullptr, 0, NI_NUMERICHOST) == 0) {
      names.insert(SplitList(host.data(), "%").at(0));
    }
  }
  freeifaddrs(interfaces);
  return {names.begin(), names.end()};
}

}  // namespace

void AddListenFlags(CLI::App& command, ListenFlags& flags) {
  command.add_option("--listen", flags.address, fmt::format("Port 0 picks a free one (default: {})", kDefaultAddress))
      ->type_name("HOST:PORT");
  command.add_flag("--tls", flags.tls, "Speak TLS on loopback too, with a self-signed certificate");
  CLI::Option* certificate =
      command.add_option("--tls-cert", flags.certificate, "A certificate of your own, with its chain")
          ->type_name("FILE");
  command.add_option("--tls-key", flags.key, "Its private key")->type_name("FILE")->needs(certificate);
  certificate->needs("--tls-key");
  command.add_flag("--behind-proxy", flags.behind_proxy, "Speak plain HTTP beyond loopback: a proxy in front adds TLS")
      ->excludes("--tls", "--tls-cert");
}

api::Listening ChooseListening(const ListenFlags& flags, engine::Engine& engine) {
  if (!flags.certificate.empty()) return {flags.address, flags.certificate, flags.key};
  const bool loopback = net::IsLoopbackAddress(flags.address);
  if (flags.behind_proxy || (loopback && !flags.tls)) return {flags.address};
  api::Listening own{flags.address, engine.store().folder() / "tls.crt", engine.store().folder() / "tls.key"};
  if (!std::filesystem::exists(own.certificate)) {
    net::MakeCertificate(own.certificate, own.key, NamesOfThisMachine(flags.address, engine.settings().public_url));
  }
  engine.Vouch(ReadFile(own.certificate));
  return own;
}

}  // namespace weft::cli
