#pragma once

#include <string>
#include <vector>

#include "weft/expr/value.h"

namespace weft::cli {

// The values of a repeated NAME=VALUE flag. With `from_environment`, a bare NAME takes that variable's value.
expr::Object ParsePairFlags(const std::string& flag, const std::vector<std::string>& values,
                            bool from_environment = false);

// A .env file: NAME=VALUE lines with comments, `export` and quotes. Its faults never quote a value.
expr::Object ReadEnvFile(const std::string& path);

// Those of a file, if one is named, and over them those of the flags.
expr::Object GatherVariables(const std::string& file, const std::string& flag, const std::vector<std::string>& pairs);

}  // namespace weft::cli
