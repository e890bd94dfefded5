#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weft/base/files.h"
#include "weft/model/job.h"

namespace weft::engine {

/// What a file in the data folder holds. If there is none, a random value after `prefix` is put there first.
std::string ReadOrMakeSecret(const Path& file, std::string_view prefix);

/// A data folder's key for secrets and job tokens, and the name of its instance. Thread-safe.
class Keys {
 public:
  explicit Keys(const Path& folder);

  /// Job ids are unique within an instance. A backup has none, so each daemon that starts from it is a new one.
  const std::string& instance() const { return instance_; }
  bool instance_is_new() const { return instance_is_new_; }
  void SaveInstance() const;

  /// Signed and not stored. It has the shape of GitHub's, which actions take apart.
  std::string JobToken(model::RunId run, model::JobId job) const;
  std::optional<model::JobId> JobOf(std::string_view token) const;

  std::string Seal(std::string_view plain) const;
  std::string Unseal(std::string_view sealed) const;

 private:
  std::string Signature(model::JobId job) const;

  Path instance_file_;
  bool instance_is_new_;
  std::string instance_;
  std::string sealing_key_;
  std::string signing_key_;
};

}  // namespace weft::engine
