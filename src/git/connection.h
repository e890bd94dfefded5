#pragma once

#include <functional>
#include <string>
#include <vector>

#include "git/library.h"
#include "git/refs.h"
#include "git/socket.h"
#include "git/url.h"
#include "weft/git/remote.h"

namespace weft::git {

/// One conversation with a remote on the network, on one thread. It throws as Mirror describes.
class Connection {
 public:
  /// Connects, signs in and reads the remote's refs.
  Connection(git_repository* repository, const Remote& remote, git_direction direction = GIT_DIRECTION_FETCH);

  RefTable List() const;

  /// Adds the objects of these refspecs to the repository, and changes none of its refs. Can be called once.
  void Download(std::vector<std::string> refspecs);

  /// Like Download, for a commit that no ref names. Does nothing if the remote lacks it or will not hand it out.
  void DownloadCommit(const std::string& sha);

  /// For a connection that pushes. It forces nothing.
  void Upload(std::string refspec);

 private:
  /// Makes one credential for the user that it is given.
  using Login = std::function<int(git_credential**, const char*)>;

  int Transfer(std::vector<std::string> refspecs);
  void ListLogins();
  git_fetch_options Options();
  int OfferLogin(git_credential** out, unsigned allowed);
  int CheckHost(const git_cert& certificate);
  Error Failure(int status) const;

  const Remote remote_;
  const Url url_;
  const std::string proxy_;
  std::string known_hosts_;
  std::vector<Login> logins_;
  size_t logins_tried_ = 0;
  std::string refused_host_key_;
  std::string refused_push_;
  SilenceLimit silence_;
  RemoteHandle handle_;
};

}  // namespace weft::git
