#pragma once

#include <string>

#include "cli/connection.h"
#include "weft/api/service.h"

namespace weft::cli {

// The flags that say where and how the daemon listens.
struct ListenFlags {
  std::string address = kDefaultAddress;
  std::string certificate, key;
  bool tls = false;
  bool behind_proxy = false;
};
void AddListenFlags(CLI::App& command, ListenFlags& flags);

// Beyond loopback it is TLS, unless a proxy stands in front. A certificate is made if none is given.
api::Listening ChooseListening(const ListenFlags& flags, engine::Engine& engine);

}  // namespace weft::cli
