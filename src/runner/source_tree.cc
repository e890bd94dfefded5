#include "runner/source_tree.h"

#include "weft/git/work_tree.h"

namespace weft::runner {

protocol::SourceReply FillTree(Job& job, DaemonClient& daemon, const Path& folder, protocol::SourceRequest request,
                               const TreeOptions& options) {
  protocol::SourceReply reply;
  for (bool done = false; !done;) {
    git::WorkTree tree(folder);
    request.pack.holding = tree.Holding();
    const ScratchPath pack(job.folders.files);
    reply = daemon.FetchSource(request, pack.path());
    git::PackRequest answered = request.pack;
    answered.sha = reply.revision.sha;
    answered.ref = reply.revision.ref;
    try {
      tree.Checkout(answered, reply.pack,
                    {reply.revision, reply.url, options.clean,
                     options.submodules != TreeOptions::kNone ? reply.submodules : std::vector<git::Submodule>(),
                     options.sparse, options.sparse_cone, reply.borrowed});
      done = true;
    } catch (const Error&) {
      if (request.pack.holding.empty()) throw;
      EmptyFolder(folder);  // an earlier job has damaged it
    }
  }
  if (options.submodules == TreeOptions::kNone) return reply;
  // By its id from here on, in case the ref moves meanwhile.
  if (request.submodule.empty() && (!request.ref.empty() || !request.repository.empty()))
    request.ref = reply.revision.sha;
  request.submodule.emplace_back();
  for (const git::Submodule& submodule : reply.submodules) {
    if (!std::filesystem::is_directory(std::filesystem::symlink_status(folder / submodule.path)))
      continue;  // not in a sparse tree
    request.submodule.back() = submodule.path;
    try {
      FillTree(job, daemon, folder / submodule.path, request,
               {options.clean,
                options.submodules == TreeOptions::kRecursive ? TreeOptions::kRecursive : TreeOptions::kNone});
    } catch (const Error& error) {
      throw Error(error.kind(), "the submodule {}: {}", submodule.path, error.what());
    }
  }
  return reply;
}

}  // namespace weft::runner
