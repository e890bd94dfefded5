#pragma once

#include "weft/base/text.h"
#include "weft/workflow/yaml.h"

namespace weft::workflow {

/// Whether a key is `${{ insert }}`, whose value is a mapping to splice into the one around it.
inline bool IsInsertKey(const Node& key) {
  const std::string_view text = key.scalar.text();
  return text.starts_with("${{") && text.ends_with("}}") && Trim(text.substr(3, text.size() - 5)) == "insert";
}

}  // namespace weft::workflow
