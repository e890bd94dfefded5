#include "weft/base/crypto.h"

#include <fcntl.h>
#include <sys/random.h>

#include <memory>

#include <boost/algorithm/hex.hpp>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/sha.h>

#include "weft/base/error.h"
#include "weft/base/text.h"

namespace weft {
namespace {

constexpr int kNonceSize = 12;
constexpr int kTagSize = 16;

const unsigned char* In(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }
unsigned char* Out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

// Encrypting fills `tag`, and decrypting checks it.
std::string RunCipher(bool encrypt, std::string_view key, std::string_view nonce, std::string_view input,
                      std::string& tag) {
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> cipher(EVP_CIPHER_CTX_new(),
                                                                               EVP_CIPHER_CTX_free);
  std::string output(input.size(), '\0');
  int size = 0;
  const bool sound =
      key.size() == 32 &&
      EVP_CipherInit_ex(cipher.get(), EVP_aes_256_gcm(), nullptr, In(key), In(nonce), encrypt ? 1 : 0) == 1 &&
      EVP_CipherUpdate(cipher.get(), Out(output), &size, In(input), static_cast<int>(input.size())) == 1 &&
      (encrypt || EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, kTagSize, tag.data()) == 1) &&
      EVP_CipherFinal_ex(cipher.get(), Out(output) + size, &size) == 1 &&
      (!encrypt || EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, kTagSize, tag.data()) == 1);
  if (!sound) throw Error(Error::kSystem, "a stored secret does not match the data folder's key");
  return output;
}

}  // namespace

std::string Hex(std::string_view bytes) { return boost::algorithm::hex_lower(std::string(bytes)); }
std::string Unhex(std::string_view text) { return boost::algorithm::unhex(std::string(text)); }

std::string Base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(Out(text), In(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::string Base64Url(std::string_view bytes) {
  return ReplaceAll(ReplaceAll(ReplaceAll(Base64(bytes), "+", "-"), "/", "_"), "=", "");
}

std::string Sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(In(bytes), bytes.size(), Out(digest));
  return digest;
}

std::string Sha256OfFile(const Path& path) {
  const Descriptor file = OpenFile(path, O_RDONLY);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit_ex(hash.get(), EVP_sha256(), nullptr);
  std::string buffer(1 << 16, '\0');
  while (const size_t count = ReadSome(file.get(), buffer.data(), buffer.size(), path)) {
    EVP_DigestUpdate(hash.get(), buffer.data(), count);
  }
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal_ex(hash.get(), Out(digest), nullptr);
  return digest;
}

std::string HmacSha256(std::string_view key, std::string_view message) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), In(message), message.size(), Out(digest), nullptr);
  return digest;
}

std::string SignRsa(std::string_view key, std::string_view message) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(BIO_new_mem_buf(key.data(), static_cast<int>(key.size())),
                                                       BIO_free);
  std::string no_passphrase;
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> parsed(
      PEM_read_bio_PrivateKey(text.get(), nullptr, nullptr, no_passphrase.data()), EVP_PKEY_free);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> signer(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  size_t size = parsed ? EVP_PKEY_get_size(parsed.get()) : 0;
  std::string signature(size, '\0');
  if (!parsed || EVP_PKEY_is_a(parsed.get(), "RSA") != 1 ||
      EVP_DigestSignInit(signer.get(), nullptr, EVP_sha256(), nullptr, parsed.get()) != 1 ||
      EVP_DigestSign(signer.get(), Out(signature), &size, In(message), message.size()) != 1) {
    throw Error(Error::kInvalid, "the key is no RSA private key in PEM without a passphrase");
  }
  return signature;
}

std::string RandomBytes(size_t count) {
  std::string bytes(count, '\0');
  if (getrandom(bytes.data(), count, 0) != static_cast<ssize_t>(count)) throw ErrnoError("cannot get random bytes");
  return bytes;
}

bool SameSecret(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

std::string Seal(std::string_view key, std::string_view plain) {
  const std::string nonce = RandomBytes(kNonceSize);
  std::string tag(kTagSize, '\0');
  const std::string body = RunCipher(true, key, nonce, plain, tag);
  return nonce + tag + body;
}

std::string Unseal(std::string_view key, std::string_view sealed) {
  if (sealed.size() < kNonceSize + kTagSize) throw Error(Error::kSystem, "a stored secret is damaged");
  std::string tag(sealed.substr(kNonceSize, kTagSize));
  return RunCipher(false, key, sealed.substr(0, kNonceSize), sealed.substr(kNonceSize + kTagSize), tag);
}

}  // namespace weft
