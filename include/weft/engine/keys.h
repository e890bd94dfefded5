#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weft/base/files.h"
#include "weft/model/job.h"

namespace weft::engine {

/// What a file in the data folder holds. If there is none, a random value after `prefix` is put there first.
std::string ReadOrMakeSecret(const Path& file, std::string_view prefix);

/// What a job's token says.
struct JobClaim {
  model::JobId job = 0;
  std::optional<Time>
      reproducing_until;  ///< Set if it is for someone who runs the job again elsewhere, and only reads.
  bool trusted = true;    ///< False narrows its run's Borrower.
};

/// A data folder's key for secrets and job tokens, and the name of its instance. Thread-safe.
class Keys {
 public:
  /// Makes the key, unless something is sealed with it already.
  Keys(const Path& folder, bool in_use);

  /// Job ids are unique within an instance. A backup has none, so each daemon that starts from it is a new one.
  const std::string& instance() const { return instance_; }
  bool instance_is_new() const { return instance_is_new_; }
  void SaveInstance() const;

  /// Signed and not stored. It has the shape of GitHub's, which actions take apart.
  std::string JobToken(model::RunId run, const JobClaim& claim) const;
  std::optional<JobClaim> ClaimOf(std::string_view token) const;

  /// Opens a repository's badges and nothing else. It outlasts a restore.
  std::string BadgeKey(const std::string& repo) const;

  std::string Seal(std::string_view plain) const;
  std::string Unseal(std::string_view sealed) const;

 private:
  std::string Signed(std::string_view text) const;

  Path instance_file_;
  bool instance_is_new_;
  std::string instance_;
  std::string sealing_key_;
  std::string signing_key_;
  std::string badge_key_;
};

}  // namespace weft::engine
