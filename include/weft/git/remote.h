#pragma once

#include <string>
#include <string_view>

#include "weft/base/time.h"

namespace weft::git {

struct Credentials {
  std::string username;     ///< Empty: "x-access-token" for HTTPS and "git" for SSH. An SSH URL's own comes first.
  std::string password;     ///< A token for HTTPS, or the passphrase of `ssh_key`.
  std::string ssh_key;      ///< A private key's text. Empty: ssh-agent, then the keys in ~/.ssh.
  std::string known_hosts;  ///< Lines in OpenSSH's format. Empty: ~/.ssh/known_hosts. Unknown hosts are refused.
};

/// A repository elsewhere: an https, http, ssh or scp-style URL, a file URL or an absolute path.
struct Remote {
  std::string url;  ///< Never holds a password, so it may be shown and handed to jobs.
  Credentials credentials;
  Duration silence_limit = std::chrono::seconds(60);  ///< A server that sends nothing for this long is given up on.
};

/// Moves any user and password out of an http(s) URL and into the credentials, unless those have their own.
Remote MakeRemote(std::string_view url, Credentials credentials = {});

/// Whether the URL names a folder of this machine.
bool IsLocalUrl(std::string_view url);

/// Whether two URLs name one repository, whatever the protocol, user, trailing slash or ".git".
bool SameRepository(std::string_view left, std::string_view right);

/// "OWNER/NAME" from the last two parts of a network URL's path; empty if it has none.
std::string RepositoryName(std::string_view url);

/// The remote of a submodule whose .gitmodules entry says `url`, which may be relative. The parent's credentials go
/// to the parent's scheme, host and port only; an SSH URL on the host of an HTTPS parent is turned into HTTPS, so that
/// they work. Throws kDenied if a parent on the network names a folder of this machine.
Remote SubmoduleRemote(const Remote& parent, std::string_view url);

}  // namespace weft::git
