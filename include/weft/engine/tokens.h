#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "weft/engine/keys.h"
#include "weft/store/store.h"

namespace weft::engine {

using model::Role;

/// Whoever showed a token.
struct Caller : model::Token {
  JobClaim claim;  ///< For Role::kJob.
  std::atomic<bool> revoked = false;

  bool Has(Role needed) const { return role == needed || (needed < role && role <= Role::kAdmin); }
  bool Reaches(const std::string& repository) const;
};
using CallerPtr = std::shared_ptr<const Caller>;

/// The tokens that open a daemon. Only their hashes are stored. Thread-safe.
class Tokens {
 public:
  /// The tokens `admin` and `runner` are whatever admin.token and runner.token hold; a file that is missing is made.
  Tokens(store::Store& store, const Keys& keys);

  /// Null if it is no token, or no longer one.
  CallerPtr Identify(std::string_view value) const;

  std::vector<model::Token> List() const;

  /// Returns its value, which cannot be had again.
  std::string Add(const model::Token& token);

  /// For a runner in this process. It is in no file and no list.
  std::string AddBuiltIn();

  /// By its name or its value.
  model::Token Revoke(const std::string& name);

 private:
  void Admit(const store::StoredToken& stored);

  store::Store& store_;
  const Keys& keys_;
  std::mutex change_mutex_;  // held across a commit, unlike the next
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Caller>> by_hash_;
};

}  // namespace weft::engine
