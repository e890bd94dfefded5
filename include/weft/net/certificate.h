#pragma once

#include <string>
#include <vector>

#include "weft/base/files.h"

namespace weft::net {

/// Writes a new ECDSA P-256 key that only its owner can read, and then a self-signed certificate, each in PEM and
/// atomically. The certificate holds from a day ago for 20 years, for `names`: host names and IP addresses. Clients
/// can pin it or take it as a trust anchor, but it is no authority, so its key cannot vouch for another host.
/// Throws kInvalid if a name is empty or is not printable ASCII.
void MakeCertificate(const Path& certificate, const Path& key, const std::vector<std::string>& names);

/// "sha256:HEX" of the first certificate in a PEM file, as Endpoint::pin takes it. Throws kInvalid, naming the file.
std::string Fingerprint(const Path& certificate);

}  // namespace weft::net
