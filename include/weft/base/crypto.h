#pragma once

#include <string>
#include <string_view>

#include "weft/base/files.h"

namespace weft {

std::string Hex(std::string_view bytes);
std::string Unhex(std::string_view text);
std::string Base64(std::string_view bytes);
std::string Base64Url(std::string_view bytes);  ///< Unpadded, as in a JSON Web Token.

/// Digests are raw bytes.
std::string Sha256(std::string_view bytes);
std::string Sha256OfFile(const Path& path);
std::string HmacSha256(std::string_view key, std::string_view message);

/// RS256, with a private key in PEM. Throws kInvalid if that is none.
std::string SignRsa(std::string_view key, std::string_view message);

/// From the kernel's generator: fit for keys and tokens.
std::string RandomBytes(size_t count);

/// Compares secrets in a time that does not depend on where they differ.
bool SameSecret(std::string_view left, std::string_view right);

/// AES-256-GCM under a 32-byte key. Unseal throws if the key is another or the bytes were changed.
std::string Seal(std::string_view key, std::string_view plain);
std::string Unseal(std::string_view key, std::string_view sealed);

}  // namespace weft
