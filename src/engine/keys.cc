#include "weft/engine/keys.h"

#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::engine {
namespace {

std::string TokenPart(const Json& json) { return Base64Url(DumpJson(json)); }

}  // namespace

std::string ReadOrMakeSecret(const Path& file, std::string_view prefix) {
  if (!std::filesystem::exists(file)) WritePrivateFile(file, fmt::format("{}{}\n", prefix, Hex(RandomBytes(24))));
  std::string secret(Trim(DecodeText(ReadFile(file))));
  constexpr size_t kShortest = 16;
  if (secret.size() >= kShortest) return secret;
  throw Error(Error::kInvalid, "{} holds fewer than {} characters: delete it to get a new one", file.string(),
              kShortest);
}

Keys::Keys(const Path& folder, bool in_use)
    : instance_file_(folder / "instance"),
      instance_is_new_(!std::filesystem::exists(instance_file_)),
      instance_(instance_is_new_ ? Hex(RandomBytes(8)) : Trim(ReadFile(instance_file_))) {
  if (in_use && !std::filesystem::exists(folder / "secret.key")) {
    throw Error(Error::kNotFound,
                "{} is missing, and the stored secrets and credentials are sealed with it: put it back from a backup",
                (folder / "secret.key").string());
  }
  const std::string master = ReadOrMakeSecret(folder / "secret.key", "");
  sealing_key_ = HmacSha256(master, "seal");
  signing_key_ = HmacSha256(master, "sign " + instance_);
  badge_key_ = HmacSha256(master, "badge");
}

void Keys::SaveInstance() const { WritePrivateFile(instance_file_, instance_ + "\n"); }

std::string Keys::Signed(std::string_view text) const {
  return fmt::format("{}_{}", text, Hex(HmacSha256(signing_key_, text)));
}

std::string Keys::JobToken(model::RunId run, const JobClaim& claim) const {
  static const std::string kHeader = TokenPart({{"typ", "JWT"}});
  return fmt::format(
      "{}.{}.{}", kHeader, TokenPart({{"scp", fmt::format("Actions.Results:{}:{}", run, claim.job)}}),
      Signed(fmt::format("{}-{}-{:d}", claim.job, claim.reproducing_until.value_or(Time()).time_since_epoch().count(),
                         claim.trusted)));
}

std::optional<JobClaim> Keys::ClaimOf(std::string_view token) const {
  const std::string_view signature = token.substr(token.rfind('.') + 1);
  const std::string_view text = signature.substr(0, signature.find('_'));
  if (!SameSecret(signature, Signed(text))) return std::nullopt;
  const std::vector<std::string> parts = SplitList(text, "-");
  const Time until = Time(Duration(ParseInteger(parts.at(1)).value()));
  if (until != Time() && until < Now()) return std::nullopt;
  return JobClaim{ParseInteger(parts.at(0)).value(), until != Time() ? std::optional(until) : std::nullopt,
                  parts.at(2) == "1"};
}

std::string Keys::BadgeKey(const std::string& repo) const {
  return Hex(HmacSha256(badge_key_, ToLower(repo))).substr(0, 24);
}

std::string Keys::Seal(std::string_view plain) const { return Hex(weft::Seal(sealing_key_, plain)); }
std::string Keys::Unseal(std::string_view sealed) const { return weft::Unseal(sealing_key_, Unhex(sealed)); }

}  // namespace weft::engine
