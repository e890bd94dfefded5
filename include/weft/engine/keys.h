#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weft/base/files.h"
#include "weft/model/job.h"

namespace weft::engine {

enum class Role { kAdmin, kRunner, kJob };

struct Caller {
  Role role = Role::kAdmin;
  model::JobId job = 0;  ///< For kJob.
};

/// A data folder's tokens and its key for secrets. Thread-safe.
class Keys {
 public:
  /// Reads them, and first makes those that are missing.
  explicit Keys(const Path& folder);

  const std::string& admin_token() const { return admin_token_; }
  const std::string& runner_token() const { return runner_token_; }

  /// Signed and not stored. It has the shape of GitHub's, which actions take apart.
  std::string JobToken(model::RunId run, model::JobId job) const;

  std::optional<Caller> Identify(std::string_view token) const;

  std::string Seal(std::string_view plain) const;
  std::string Unseal(std::string_view sealed) const;

 private:
  std::string Signature(model::JobId job) const;

  std::string admin_token_;
  std::string runner_token_;
  std::string sealing_key_;
  std::string signing_key_;
};

}  // namespace weft::engine
