#include "runner/container/node_mounts.h"

#include <algorithm>
#include <set>

#include "runner/builtin/builtin.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

Path MountPoint(const std::string& node) { return Path("/__weft") / Hex(Sha256(node)).substr(0, 8); }

// The loader is among them.
std::vector<Path> SharedLibraries(const std::string& program) {
  std::string listing;
  RunProcess({{"ldd", program}, OwnEnvironment()}, {[&](std::string_view bytes) { listing += bytes; }});
  std::vector<Path> libraries;
  for (const std::string& word : SplitList(listing, " \t\n")) {
    if (word.starts_with('/') && std::filesystem::exists(word)) libraries.emplace_back(word);
  }
  return libraries;
}

bool MayUseJavaScript(const std::vector<workflow::Step>& steps) {
  return std::ranges::any_of(steps, [](const workflow::Step& step) {
    return MayUseJavaScript(step.parallel) ||
           (step.kind == workflow::Step::kUses && step.uses.kind != workflow::Uses::kImage &&
            FindBuiltin(step.uses) == nullptr);
  });
}

}  // namespace

Words NodeMounts(const Job& job) {
  if (!MayUseJavaScript(job.definition->steps)) return {};
  std::set<std::string> nodes = {FindProgram("node", job.slot.inherited.at("PATH"))};
  for (const auto& [runtime, node] : job.slot.setup.settings.node) nodes.insert(node);
  nodes.erase("");
  Words mounts;
  const auto mount = [&](const Path& from, const Path& to) {
    mounts = mounts + Words{"-v", fmt::format("{}:{}:ro", std::filesystem::canonical(from).native(), to.native())};
  };
  bool from_debian = false;
  for (const std::string& node : nodes) {
    mount(node, MountPoint(node) / "node");
    for (const Path& library : SharedLibraries(node)) {
      mount(library, MountPoint(node) / library.filename());
      from_debian = from_debian || library.filename().native().starts_with("libnode");
    }
  }
  // Debian's build loads some of its own modules from here.
  if (const Path modules = "/usr/share/nodejs"; from_debian && std::filesystem::exists(modules))
    mount(modules, modules);
  return mounts;
}

std::vector<Words> MountedNodeCommands(const std::string& node) {
  if (node.empty()) return {};
  const Path folder = MountPoint(node);
  std::vector<Words> commands = {{folder / "node"}};
  // For an image with another C library, or an older one.
  for (const Path& library : SharedLibraries(node)) {
    if (library.filename().native().starts_with("ld-"))
      commands.push_back({folder / library.filename(), "--library-path", folder, folder / "node"});
  }
  return commands;
}

}  // namespace weft::runner
