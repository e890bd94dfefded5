#pragma once

#include <map>
#include <string>
#include <string_view>

// Git's config format. libgit2 reads it only from files, and would follow an [include] in a stranger's .gitmodules.
namespace weft::git {

/// Keys, in lower case, to values.
using ConfigSection = std::map<std::string, std::string>;

/// The settings of each `[SECTION "NAME"]`, by name.
std::map<std::string, ConfigSection> ParseSubsections(std::string_view text, std::string_view section);

/// One section, quoted so that no name or value can add a setting. `name` may be empty.
std::string FormatSection(std::string_view section, std::string_view name, const ConfigSection& settings);

}  // namespace weft::git
