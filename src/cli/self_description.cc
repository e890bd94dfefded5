#include "cli/self_description.h"

#include <algorithm>

#include "weft/base/environment.h"
#include "weft/base/text.h"

namespace weft::cli {
namespace {

std::string Roff(std::string_view text) {
  return "\\&" + ReplaceAll(ReplaceAll(ReplaceAll(text, "\\", "\\e"), "-", "\\-"), "`", "");
}

void AddSection(std::string& page, const CLI::App& command, const std::string& name) {
  for (const CLI::App* inner : command.get_subcommands({})) AddSection(page, *inner, name + " " + inner->get_name());
  if (command.get_require_subcommand_min() > 0 || command.get_parent() == nullptr) return;
  std::string usage = name, options;
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    const std::string label = option->get_name(), type = option->get_type_name();
    if (option->get_positional()) usage += option->get_required() ? " " + label : " [" + label + "]";
    const bool takes_value = option->nonpositional() && option->get_expected_max() > 0;
    options += fmt::format(
        ".TP\n.B {}\n{}{}\n", Roff(takes_value ? label + " " + type.substr(0, type.find(':')) : label),
        Roff(option->get_description()), option->nonpositional() && option->get_required() ? " (required)" : "");
  }
  page += fmt::format(".SS {}\n{}.\n{}", Roff(usage), Roff(command.get_description()), options);
}

}  // namespace

std::string ManualPage(const CLI::App& root) {
  std::string commands;
  AddSection(commands, root, "weft");
  return fmt::format(R"(.TH WEFT 1 "" "Weft {}"
.SH NAME
weft \- run GitHub Actions workflows on your own machines
.SH SYNOPSIS
.B weft
COMMAND [FLAGS]
.SH DESCRIPTION
{}
Its manual is in /usr/share/doc/weft.
.SH COMMANDS
{}.SH ENVIRONMENT
.TP
.B WEFT_URL, WEFT_TOKEN, WEFT_PIN
The daemon's address, a token for it, and the fingerprint of a self\-signed certificate.
.SH EXIT STATUS
0 if all is well; 1 if the work itself failed; 2 if it could not be done; 3 if a gate is still pending.
)",
                     Version(), Roff(root.get_description()), commands);
}

std::string Completions(const CLI::App& root, const std::vector<std::string>& words) {
  const CLI::App* command = &root;
  const std::string typed = words.empty() ? "" : words.back();
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    const auto named = command->get_subcommands([&](const CLI::App* inner) { return inner->get_name() == words[i]; });
    if (!named.empty()) command = named[0];
  }
  std::vector<std::string> names;
  for (const CLI::App* inner : command->get_subcommands({})) names.push_back(inner->get_name());
  for (const CLI::Option* option : command->get_options()) {
    if (typed.starts_with('-') && option->nonpositional()) names.push_back(option->get_name());
  }
  std::string lines;
  for (const std::string& name : names) lines += name.starts_with(typed) ? name + "\n" : "";
  return lines;
}

}  // namespace weft::cli
