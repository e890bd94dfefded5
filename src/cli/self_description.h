#pragma once

#include <string>
#include <vector>

#include <CLI/CLI.hpp>

// What the man page and the shells know of the command line, taken from its parser.
namespace weft::cli {

constexpr std::string_view kManualCommand = "__manual", kCompleteCommand = "__complete";

// In roff.
std::string ManualPage(const CLI::App& root);

// The commands or flags that the last of `words` may become, one a line. None where a file's name is more likely.
std::string Completions(const CLI::App& root, const std::vector<std::string>& words);

}  // namespace weft::cli
