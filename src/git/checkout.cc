#include "weft/git/checkout.h"

#include <span>

#include "git/library.h"
#include "git/refs.h"
#include "git/url.h"

namespace weft::git {
namespace {

std::vector<std::string> RemoteUrlsOf(git_repository* repository) {
  git_strarray names{};
  Check(git_remote_list(&names, repository), "list the checkout's remotes");
  const Handle<git_strarray, git_strarray_dispose> dispose(&names);
  std::vector<std::string> urls;
  for (const char* name : std::span(names.strings, names.count)) {
    RemoteHandle remote;
    if (git_remote_lookup(Out(remote), repository, name) < 0) continue;
    const char* url = git_remote_url(remote.get());
    if (url != nullptr)
      urls.insert(std::string_view(name) == "origin" ? urls.begin() : urls.end(), WithoutSecrets(url));
  }
  return urls;
}

}  // namespace

std::optional<Checkout> FindCheckout(const Path& folder) {
  const Repository repository = OpenForeign(folder, /*search=*/true);
  if (!repository || git_repository_is_bare(repository.get()) != 0) return std::nullopt;
  return Checkout{.root = Path(git_repository_workdir(repository.get())).parent_path(),  // drops the final slash
                  .sha = RefId(repository.get(), "HEAD"),
                  .ref = SymbolicTarget(repository.get(), "HEAD"),
                  .urls = RemoteUrlsOf(repository.get())};
}

}  // namespace weft::git
