#pragma once

#include <string>
#include <string_view>

#include "git/url.h"

namespace weft::git {

/// Whether lines in the format of OpenSSH's known_hosts vouch for `key`, in SSH's wire format, at the URL's host and
/// port. Understands hashed names, wildcards, negation and @revoked, but not certificate authorities.
bool IsKnownHost(std::string_view known_hosts, const Url& url, std::string_view key);

/// A key's type and fingerprint, as `ssh-keygen -l` gives them.
std::string DescribeHostKey(std::string_view key);

}  // namespace weft::git
