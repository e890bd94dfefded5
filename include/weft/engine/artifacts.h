#pragma once

#include <array>
#include <string>
#include <vector>

#include "weft/engine/grant.h"
#include "weft/engine/settings.h"
#include "weft/store/store.h"

namespace weft::engine {

/// What to do about an artifact of the same name. One from an attempt that was rerun is always replaced.
enum class Existing {
  kFail,
  kReplace,
  kAdd,  ///< Keep both, as parts of one: upload-artifact did so before version 4.
};
constexpr std::array<std::string_view, 3> NamesOf(Existing /*tag*/) { return {"fail", "replace", "add"}; }

/// The artifacts of runs. Thread-safe.
class Artifacts {
 public:
  Artifacts(store::Store& store, const Settings& settings) : store_(store), settings_(settings) {}

  /// Takes a zip file from the store's scratch folder. Sending the same one again adds nothing. `expires_at` can only
  /// shorten its life.
  model::Artifact Add(const Grant& grant, const std::string& name, const Path& file, Existing existing,
                      std::optional<Time> expires_at);
  model::Artifact Remove(const Grant& grant, const std::string& name);

  /// A job reads the artifacts of its own repository's runs, and no others.
  std::vector<model::Artifact> List(const Grant& grant, model::RunId run) const;
  Path FileOf(const Grant& grant, int64_t id) const;

 private:
  store::Store& store_;
  const Settings& settings_;
};

}  // namespace weft::engine
