#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "weft/engine/grant.h"
#include "weft/engine/keys.h"
#include "weft/engine/settings.h"
#include "weft/git/mirror.h"
#include "weft/protocol/job_routes.h"
#include "weft/store/store.h"

namespace weft::engine {

/// The repositories that runs read: registered ones, their submodules, and those of actions. Thread-safe; most
/// functions may wait for the network.
class Sources {
 public:
  Sources(store::Store& store, const Keys& keys, const Settings& settings)
      : store_(store), keys_(keys), settings_(settings) {}

  /// Checks that the remote answers to these credentials, which it seals. A name that is registered already gets all
  /// anew. `also` is part of the transaction, and gets the remote's branches and tags.
  using Refs = std::map<std::string, std::string>;
  store::Repository Register(store::Repository repository, git::Credentials credentials,
                             const std::function<void(store::Writer&, const Refs&)>& also);

  /// For a token that expires. It is not stored.
  void RenewPassword(const std::string& name, const std::string& password);

  store::Link LinkOf(const std::string& name);

  /// Makes `name` stand for a checkout on this machine, until the process ends.
  std::shared_ptr<git::Mirror> Borrow(const std::string& name, const Path& checkout);

  /// The name as it was registered. Throws kNotFound, with the nearest name, if it was not.
  std::string RegisteredName(const std::string& name);

  /// The repository `name` as `borrower` sees it. Credentials that are stored for another repository are
  /// used only if that one is shared. An unregistered name is looked for under the settings' `actions_url`.
  std::shared_ptr<git::Mirror> Open(const std::string& name, const Borrower& borrower,
                                    const git::Credentials& given = {});

  /// The commit of an action or a called workflow, the same for all of a run. While its remote does not answer, the
  /// commit that the ref last meant stands in.
  std::string Pin(model::RunId run, const Borrower& borrower, const std::string& name, const std::string& ref);

  protocol::SourceReply Serve(const Grant& grant, const protocol::SourceRequest& request);

  /// Removes the mirrors that are of no registered repository and have been idle for long.
  void Sweep();

 private:
  std::shared_ptr<git::Mirror> MirrorOf(const std::string& identity, const git::Remote& remote);
  std::shared_ptr<git::Mirror> MirrorOf(const git::Remote& remote);
  std::shared_ptr<git::Mirror> FindBorrowed(const std::string& name);
  Path FolderFor(const std::string& identity) const;

  store::Store& store_;
  const Keys& keys_;
  const Settings& settings_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<git::Mirror>> mirrors_;
  std::map<std::string, std::shared_ptr<git::Mirror>> borrowed_;
};

}  // namespace weft::engine
