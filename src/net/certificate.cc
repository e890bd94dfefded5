#include "weft/net/certificate.h"

#include <algorithm>

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "net/openssl.h"
#include "net/pin.h"
#include "net/tls.h"
#include "weft/base/crypto.h"
#include "weft/base/error.h"

namespace weft::net {
namespace {

constexpr int kDaysOfValidity = 20 * 365 + 5;

void MustWork(bool worked) {
  if (!worked) throw Error(Error::kSystem, "cannot make a certificate: {}", TakeOpenSslError());
}

void AddExtension(X509* certificate, int id, const char* value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, certificate, certificate, nullptr, nullptr, 0);
  const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(X509V3_EXT_conf_nid(nullptr, &context, id, value));
  MustWork(extension && X509_add_ext(certificate, extension.get(), -1));
}

void AddHostNames(X509* certificate, const std::vector<std::string>& names) {
  if (names.empty()) return;
  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> list(GENERAL_NAMES_new());
  for (const std::string& name : names) {
    if (name.empty() || !std::ranges::all_of(name, [](char c) { return c > ' ' && c <= '~'; })) {
      throw Error(Error::kInvalid, "cannot make a certificate for '{}': it is not a host name or an IP address", name);
    }
    const Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> address(a2i_IPADDRESS(name.c_str()));
    GENERAL_NAME* entry = a2i_GENERAL_NAME(nullptr, nullptr, nullptr, address ? GEN_IPADD : GEN_DNS, name.c_str(), 0);
    MustWork(entry && sk_GENERAL_NAME_push(list.get(), entry) > 0);
  }
  MustWork(X509_add1_ext_i2d(certificate, NID_subject_alt_name, list.get(), 0, X509V3_ADD_DEFAULT) == 1);
}

// Trust stores find a certificate by its subject, and browsers refuse two with one issuer and serial number.
void GiveUniqueIdentity(X509* certificate) {
  const std::string subject = "Weft " + Hex(RandomBytes(8));
  X509_NAME* name = X509_get_subject_name(certificate);
  const auto* text = reinterpret_cast<const unsigned char*>(subject.c_str());
  MustWork(X509_NAME_add_entry_by_NID(name, NID_commonName, MBSTRING_ASC, text, -1, -1, 0) &&
           X509_set_issuer_name(certificate, name));
  const Owned<BIGNUM, BN_free> serial(BN_new());
  MustWork(serial && BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
           BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)));
}

Owned<X509, X509_free> SelfSigned(EVP_PKEY* key, const std::vector<std::string>& names) {
  Owned<X509, X509_free> owned(X509_new());
  X509* certificate = owned.get();
  MustWork(certificate && X509_set_version(certificate, X509_VERSION_3) && X509_set_pubkey(certificate, key));
  GiveUniqueIdentity(certificate);
  // A day early, for clients whose clocks are behind.
  MustWork(X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), kDaysOfValidity, 0, nullptr));
  // No keyUsage: older verifiers do not take a certificate for self-signed if that forbids signing certificates.
  AddExtension(certificate, NID_basic_constraints, "critical,CA:FALSE");
  AddExtension(certificate, NID_ext_key_usage, "serverAuth");
  AddExtension(certificate, NID_subject_key_identifier, "hash");
  AddExtension(certificate, NID_authority_key_identifier, "keyid:always");
  AddHostNames(certificate, names);
  MustWork(X509_sign(certificate, key, EVP_sha256()) > 0);
  return owned;
}

template <typename Write>
std::string PemFrom(const Write& write) {
  const Owned<BIO, BIO_free> memory(BIO_new(BIO_s_mem()));
  MustWork(memory && write(memory.get()));
  char* bytes = nullptr;
  const size_t size = BIO_get_mem_data(memory.get(), &bytes);
  return {bytes, size};
}

}  // namespace

void MakeCertificate(const Path& certificate, const Path& key, const std::vector<std::string>& names) {
  const Owned<EVP_PKEY, EVP_PKEY_free> pair(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  MustWork(pair != nullptr);
  const auto made = SelfSigned(pair.get(), names);
  WritePrivateFile(key, PemFrom([&](BIO* out) {
                     return PEM_write_bio_PrivateKey(out, pair.get(), nullptr, nullptr, 0, nullptr, nullptr);
                   }));
  const ScratchPath draft(certificate.parent_path());
  WriteFile(draft.path(), PemFrom([&](BIO* out) { return PEM_write_bio_X509(out, made.get()); }));
  RenameDurably(draft.path(), certificate);
}

std::string Fingerprint(const Path& certificate) { return PinOf(*ReadChain(certificate).front()); }

}  // namespace weft::net
