#include "git/known_hosts.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <vector>

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "weft/base/crypto.h"
#include "weft/base/error.h"
#include "weft/base/text.h"

namespace weft::git {
namespace {

const unsigned char* Unsigned(const std::string& text) { return reinterpret_cast<const unsigned char*>(text.data()); }

/// A hashed name is "|1|SALT|HMAC", both of SHA-1's size and in base 64.
bool MatchesHashedName(const std::string& hashed, const std::string& name) {
  constexpr int kSize = 20;
  constexpr int kEncodedSize = 28;
  const std::vector<std::string> parts = SplitList(hashed, "|");
  if (parts.size() != 3 || parts[1].size() != kEncodedSize) return false;
  std::array<unsigned char, kEncodedSize> salt{};
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  EVP_DecodeBlock(salt.data(), Unsigned(parts[1]), kEncodedSize);
  HMAC(EVP_sha1(), salt.data(), kSize, Unsigned(name), name.size(), digest.data(), nullptr);
  return Base64(std::string(digest.begin(), digest.begin() + kSize)) == parts[2];
}

bool MatchesHostList(const std::string& patterns, const std::string& name) {
  if (patterns.starts_with("|1|")) return MatchesHashedName(patterns, name);
  bool matched = false;
  for (const std::string& pattern : SplitList(ReplaceAll(ToLower(patterns), "[", "\\["), ",")) {
    const bool negated = pattern.starts_with('!');
    if (fnmatch(pattern.c_str() + (negated ? 1 : 0), name.c_str(), 0) != 0) continue;
    if (negated) return false;
    matched = true;
  }
  return matched;
}

}  // namespace

bool IsKnownHost(std::string_view known_hosts, const Url& url, std::string_view key) {
  const std::string name = url.port.empty() || url.port == "22" ? url.host : fmt::format("[{}]:{}", url.host, url.port);
  const std::string encoded = Base64(key);
  bool known = false;
  while (!known_hosts.empty()) {
    const std::vector<std::string> words = SplitList(TakeLine(known_hosts), " \t");
    if (words.size() < 3 || words[0].starts_with('#')) continue;
    if (words[0] == "@revoked" && words.size() > 3 && words[3] == encoded) return false;
    known = known || (words[2] == encoded && MatchesHostList(words[0], name));
  }
  return known;
}

std::string DescribeHostKey(std::string_view key) {
  // The key begins with its type's name, after four bytes of length.
  const std::string_view type = key.size() > 4 ? key.substr(4, static_cast<unsigned char>(key[3])) : "";
  return fmt::format("{} SHA256:{}", type, ReplaceAll(Base64(Sha256(key)), "=", ""));
}

}  // namespace weft::git
