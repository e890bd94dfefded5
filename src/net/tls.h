#pragma once

#include <vector>

#include <boost/asio/ssl/context.hpp>

#include "net/asio.h"
#include "net/openssl.h"
#include "weft/base/files.h"

// The settings for each side of TLS. All speak version 1.2 and later.
namespace weft::net {

/// The certificates in a PEM file, at least one. Throws kInvalid, naming the file.
std::vector<Owned<X509, X509_free>> ReadChain(const Path& file);

/// For a server. Throws kInvalid, naming the file at fault.
asio::ssl::context ServingContext(const Path& certificate, const Path& key);

/// For a client that verifies its server against the system's authorities.
asio::ssl::context& TrustingContext();

/// For a client that compares its server's certificate with a pin once the handshake is done. It verifies only that
/// the server holds that certificate's key.
asio::ssl::context& PinningContext();

}  // namespace weft::net
