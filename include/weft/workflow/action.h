#pragma once

#include <memory>
#include <string>
#include <vector>

#include "weft/workflow/step.h"
#include "weft/workflow/yaml.h"

namespace weft::workflow {

/// A validated action.yml. Its nodes are null where the file leaves the key out.
struct Action {
  enum Kind { kComposite, kJavaScript, kDocker };

  /// A script, or a container's entry point, and when it runs.
  struct Stage {
    std::string entry;
    const Node* condition = nullptr;  ///< Null: always.
  };

  std::unique_ptr<Document> document;
  Kind kind = kComposite;
  std::string runtime;  ///< `runs.using`, such as "node20"
  const Node* inputs = nullptr;
  const Node* outputs = nullptr;

  Stage pre, main, post;
  std::vector<Step> steps;

  std::string image;
  const Node* args = nullptr;
  const Node* env = nullptr;
};

/// Throws InvalidFile.
std::shared_ptr<const Action> ReadAction(std::string name, std::string_view bytes);

}  // namespace weft::workflow
