#pragma once

#include <string>
#include <vector>

#include "api/call.h"

namespace weft::api {

// A file that one of GitHub's clients sends in parts, over several requests. It outlasts a restart.
class StagedUpload {
 public:
  // Begins one, and returns its id. The same job and subject give the same id, so that a later request can name
  // it by its subject alone.
  static int64_t Begin(const Call& call, const Json& subject, const Json& details);
  static int64_t IdOf(const Json& subject);

  // Throws kNotFound unless this job began it.
  StagedUpload(const Call& call, int64_t id);

  Json Details() const;

  // Takes the call's body as the part of that name.
  void AddPart(const std::string& name) const;

  // Makes the whole from those parts in that order, or from all in the order of their names.
  void Join(const std::vector<std::string>& names) const;
  void JoinAll() const;

  // Hands the whole to `keep`, and returns the id that it gives. A repeat returns the same.
  int64_t Finish(const std::function<int64_t(const Path&)>& keep) const;

 private:
  [[noreturn]] void RefuseAsTooLarge() const;

  const Call& call_;
  Path folder_;
};

}  // namespace weft::api
