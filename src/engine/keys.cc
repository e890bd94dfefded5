#include "weft/engine/keys.h"

#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::engine {
namespace {

std::string TokenPart(const Json& json) {
  return ReplaceAll(ReplaceAll(ReplaceAll(Base64(DumpJson(json)), "+", "-"), "/", "_"), "=", "");
}

}  // namespace

std::string ReadOrMakeSecret(const Path& file, std::string_view prefix) {
  if (!std::filesystem::exists(file)) WritePrivateFile(file, fmt::format("{}{}\n", prefix, Hex(RandomBytes(24))));
  std::string secret(Trim(DecodeText(ReadFile(file))));
  constexpr size_t kShortest = 16;
  if (secret.size() >= kShortest) return secret;
  throw Error(Error::kInvalid, "{} holds fewer than {} characters: delete it to get a new one", file.string(),
              kShortest);
}

Keys::Keys(const Path& folder)
    : instance_file_(folder / "instance"),
      instance_is_new_(!std::filesystem::exists(instance_file_)),
      instance_(instance_is_new_ ? Hex(RandomBytes(8)) : Trim(ReadFile(instance_file_))) {
  const std::string master = ReadOrMakeSecret(folder / "secret.key", "");
  sealing_key_ = HmacSha256(master, "seal");
  signing_key_ = HmacSha256(master, "sign " + instance_);
}

void Keys::SaveInstance() const { WritePrivateFile(instance_file_, instance_ + "\n"); }

std::string Keys::Signature(model::JobId job) const {
  return fmt::format("{}_{}", job, Hex(HmacSha256(signing_key_, std::to_string(job))));
}

std::string Keys::JobToken(model::RunId run, model::JobId job) const {
  static const std::string kHeader = TokenPart({{"typ", "JWT"}});
  return fmt::format("{}.{}.{}", kHeader, TokenPart({{"scp", fmt::format("Actions.Results:{}:{}", run, job)}}),
                     Signature(job));
}

std::optional<model::JobId> Keys::JobOf(std::string_view token) const {
  const std::string_view signature = token.substr(token.rfind('.') + 1);
  const auto job = ParseInteger(signature.substr(0, signature.find('_')));
  return job && SameSecret(signature, Signature(*job)) ? job : std::nullopt;
}

std::string Keys::Seal(std::string_view plain) const { return Hex(weft::Seal(sealing_key_, plain)); }
std::string Keys::Unseal(std::string_view sealed) const { return weft::Unseal(sealing_key_, Unhex(sealed)); }

}  // namespace weft::engine
