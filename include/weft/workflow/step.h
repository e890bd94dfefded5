#pragma once

#include <string>
#include <vector>

#include "weft/workflow/yaml.h"

namespace weft::workflow {

/// What a `uses` names.
struct Uses {
  enum Kind {
    kLocal,    ///< ./PATH: in the workspace for a step, and in the calling file's commit for a job
    kSibling,  ///< $/PATH: in the commit of the file that says so
    kRemote,   ///< OWNER/NAME[/PATH]@REF
    kImage,    ///< docker://IMAGE, which is in `path`
  };
  Kind kind = kLocal;
  std::string repository;
  std::string path;
  std::string ref;
  const Node* node = nullptr;
};

/// A step of a job or of a composite action. Its nodes are null where the file leaves the key out.
struct Step {
  enum Kind { kRun, kUses, kWait, kWaitAll, kCancel, kParallel };

  Kind kind = kRun;
  const Node* node = nullptr;
  std::string id;
  const Node* name = nullptr;
  const Node* condition = nullptr;
  const Node* env = nullptr;
  const Node* timeout = nullptr;
  const Node* continue_on_error = nullptr;
  bool background = false;

  const Node* run = nullptr;
  const Node* shell = nullptr;
  const Node* working_directory = nullptr;

  Uses uses;
  const Node* with = nullptr;

  std::vector<std::string> targets;  ///< The ids that `wait` or `cancel` names.
  std::vector<Step> parallel;
};

}  // namespace weft::workflow
