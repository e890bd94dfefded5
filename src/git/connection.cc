#include "git/connection.h"

#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <span>

#include "git/known_hosts.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"

namespace weft::git {
namespace {

Path SshFolder() { return Path(Getenv("HOME")) / ".ssh"; }

bool IsReadable(const Path& path) { return access(path.c_str(), R_OK) == 0; }

/// libgit2 gives most failures one status, so its words have to tell them apart.
bool LastErrorSays(std::initializer_list<const char*> phrases) {
  const std::string text = ToLower(LastError());
  return std::ranges::any_of(phrases, [&](const char* phrase) { return text.find(phrase) != std::string::npos; });
}

/// Loading is slow, and unsafe beside a connection, so it happens only when the variable has a new value.
void TrustCertificateFile() {
  static std::mutex mutex;
  static std::string loaded;
  const std::lock_guard lock(mutex);
  const std::string file = Getenv("SSL_CERT_FILE");
  if (file.empty() || file == loaded) return;
  Check(git_libgit2_opts(GIT_OPT_SET_SSL_CERT_LOCATIONS, file.c_str(), nullptr), "read SSL_CERT_FILE, " + file);
  loaded = file;
}

}  // namespace

Connection::Connection(git_repository* repository, const Remote& remote, git_direction direction)
    : remote_(remote),
      url_(ParseUrl(remote.url)),
      proxy_(ProxyFor(url_)),
      known_hosts_(remote.credentials.known_hosts),
      silence_(remote.silence_limit) {
  if (!url_.http() && url_.scheme != "ssh" && url_.scheme != "git" && url_.scheme != "file") {
    throw Error(Error::kInvalid, "cannot fetch {}: use an https or ssh URL, or an absolute path", remote_.url);
  }
  if (url_.http()) TrustCertificateFile();
  if (url_.scheme == "ssh" && known_hosts_.empty() && IsReadable(SshFolder() / "known_hosts")) {
    known_hosts_ = ReadFile(SshFolder() / "known_hosts");
  }
  ListLogins();
  const git_fetch_options fetch = Options();
  const git_remote_connect_options options{.version = GIT_REMOTE_CONNECT_OPTIONS_VERSION,
                                           .callbacks = fetch.callbacks,
                                           .proxy_opts = fetch.proxy_opts,
                                           .follow_redirects = fetch.follow_redirects};
  // Looking for url.*.insteadOf, which a mirror never has, leaks 20 KB for each setting in libgit2 1.5.
  const git_remote_create_options anonymous{.version = GIT_REMOTE_CREATE_OPTIONS_VERSION,
                                            .repository = repository,
                                            .flags = GIT_REMOTE_CREATE_SKIP_INSTEADOF};
  for (;;) {
    const size_t tried_before = logins_tried_;
    if (git_remote_create_with_opts(Out(handle_), remote_.url.c_str(), &anonymous) < 0) throw Failure(GIT_ERROR);
    const int status = git_remote_connect_ext(handle_.get(), direction, &options);
    if (status == 0) return;
    // libgit2 gives up at a dead agent or a locked key, though the next key may be the right one.
    const bool try_next = status == GIT_ERROR && logins_tried_ > tried_before && logins_tried_ < logins_.size();
    if (!try_next || silence_.reached()) throw Failure(status);
  }
}

RefTable Connection::List() const {
  const git_remote_head** heads = nullptr;
  size_t count = 0;
  Check(git_remote_ls(&heads, &count, handle_.get()), "list the refs of " + remote_.url);
  RefTable table;
  for (const git_remote_head* head : std::span(heads, count)) {
    const std::string name = head->name;
    if (name == "HEAD" || IsRefName(name)) table.ids[name] = FormatId(&head->oid);
    if (name == "HEAD" && head->symref_target != nullptr) table.head = head->symref_target;
  }
  if (!IsRefName(table.head)) table.head.clear();
  return table;
}

void Connection::Download(std::vector<std::string> refspecs) {
  if (const int status = Transfer(std::move(refspecs)); status < 0) throw Failure(status);
}

void Connection::DownloadCommit(const std::string& sha) {
  const int status = Transfer({sha + ":refs/weft/wanted"});
  if (status == 0) return;
  // Over HTTP libgit2 skips the server's refusal, and reports only that the answer ended.
  const bool refused = LastErrorSays({"cannot fetch a specific object", "not our ref", "early eof"});
  if (!refused || silence_.reached()) throw Failure(status);
}

void Connection::Upload(std::string refspec) {
  const git_fetch_options shared = Options();
  git_push_options options{.version = GIT_PUSH_OPTIONS_VERSION,
                           .pb_parallelism = 1,
                           .callbacks = shared.callbacks,
                           .proxy_opts = shared.proxy_opts,
                           .follow_redirects = shared.follow_redirects};
  options.callbacks.push_update_reference = [](const char* /*ref*/, const char* refusal, void* self) {
    if (refusal != nullptr) static_cast<Connection*>(self)->refused_push_ = refusal;
    return 0;
  };
  char* text = refspec.data();
  const git_strarray array{&text, 1};
  if (url_.http()) logins_tried_ = 0;
  const int status = git_remote_push(handle_.get(), &array, &options);
  if (status == GIT_ENONFASTFORWARD) refused_push_ = "the branch has moved";
  if (!refused_push_.empty()) throw Error(Error::kConflict, "{} refused the push: {}", remote_.url, refused_push_);
  if (status < 0) throw Failure(status);
}

int Connection::Transfer(std::vector<std::string> refspecs) {
  std::vector<char*> pointers;
  pointers.reserve(refspecs.size());
  for (std::string& refspec : refspecs) pointers.push_back(refspec.data());
  const git_strarray array{pointers.data(), pointers.size()};
  const git_fetch_options options = Options();
  if (url_.http()) logins_tried_ = 0;  // each request may be challenged anew
  return git_remote_download(handle_.get(), &array, &options);
}

void Connection::ListLogins() {
  const Credentials& given = remote_.credentials;
  const char* password = given.password.c_str();
  if (url_.http()) {
    if (given.username.empty() && given.password.empty()) return;
    logins_.emplace_back([=](git_credential** out, const char* user) {
      return git_credential_userpass_plaintext_new(out, user, password);
    });
  } else if (!given.ssh_key.empty()) {
    // A key that went through a form or a variable has often lost its last newline.
    logins_.emplace_back([=, key = given.ssh_key + "\n"](git_credential** out, const char* user) {
      return git_credential_ssh_key_memory_new(out, user, nullptr, key.c_str(), password);
    });
  } else {
    if (!Getenv("SSH_AUTH_SOCK").empty()) logins_.emplace_back(git_credential_ssh_key_from_agent);
    for (const char* name : {"id_ed25519", "id_ecdsa", "id_rsa"}) {
      const Path file = SshFolder() / name;
      if (!IsReadable(file)) continue;
      logins_.emplace_back([=](git_credential** out, const char* user) {
        return git_credential_ssh_key_new(out, user, nullptr, file.c_str(), password);
      });
    }
  }
}

git_fetch_options Connection::Options() {
  git_fetch_options options;
  git_fetch_options_init(&options, GIT_FETCH_OPTIONS_VERSION);
  options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
  // libgit2 would take the password wherever it is sent. NONE still allows redirects within the host.
  options.follow_redirects = logins_.empty() ? GIT_REMOTE_REDIRECT_INITIAL : GIT_REMOTE_REDIRECT_NONE;
  options.callbacks.payload = this;
  options.callbacks.credentials = [](git_credential** out, const char*, const char*, unsigned allowed, void* self) {
    return static_cast<Connection*>(self)->OfferLogin(out, allowed);
  };
  if (url_.scheme == "ssh") {
    options.callbacks.certificate_check = [](git_cert* certificate, int, const char*, void* self) {
      return static_cast<Connection*>(self)->CheckHost(*certificate);
    };
  }
  if (!proxy_.empty()) {
    options.proxy_opts.type = GIT_PROXY_SPECIFIED;
    options.proxy_opts.url = proxy_.c_str();
  }
  return options;
}

int Connection::OfferLogin(git_credential** out, unsigned allowed) {
  std::string user = remote_.credentials.username;
  // Over SSH, libgit2 has announced the URL's user by now and accepts no other.
  if (user.empty() || (!url_.http() && !url_.user.empty())) user = PercentDecode(url_.user);
  if (user.empty()) user = url_.http() ? "x-access-token" : "git";
  if (allowed == GIT_CREDENTIAL_USERNAME) return git_credential_username_new(out, user.c_str());
  if (logins_tried_ == logins_.size()) return GIT_EAUTH;
  return logins_[logins_tried_++](out, user.c_str());
}

int Connection::CheckHost(const git_cert& certificate) {
  const auto& host = reinterpret_cast<const git_cert_hostkey&>(certificate);
  const std::string_view key(host.hostkey, host.hostkey_len);
  if (IsKnownHost(known_hosts_, url_, key)) return 0;
  refused_host_key_ = DescribeHostKey(key);
  return GIT_ECERTIFICATE;
}

Error Connection::Failure(int status) const {
  const std::string& url = remote_.url;
  const std::string cause = LastError();
  if (!refused_host_key_.empty()) {
    return {Error::kDenied,
            "the host key of {} is not a known one ({}); check it, then add all the lines of `ssh-keyscan {}{}` to "
            "known_hosts",
            url,
            refused_host_key_,
            url_.port.empty() ? "" : "-p " + url_.port + " ",
            url_.host};
  }
  if (status == GIT_ECERTIFICATE) {
    return {Error::kDenied, "the certificate of {} is not trusted ({}); for a private authority, set SSL_CERT_FILE",
            url, cause};
  }
  if (silence_.reached()) {
    return {Error::kUnavailable, "{} said nothing for {}; check the server and the network", url,
            FormatDuration(silence_.limit())};
  }
  if (!proxy_.empty() && LastErrorSays({"proxy"}))
    return {Error::kUnavailable, "cannot reach {}: {}; check HTTPS_PROXY", url, cause};
  if (LastErrorSays({"failed to authenticate"})) {
    return {Error::kDenied, "cannot sign in to {} ({}); check the key and its passphrase", url, cause};
  }
  if (status == GIT_EAUTH || LastErrorSays({"status code: 403"})) {
    return {Error::kDenied, "{} {}; give {} that may read it", url,
            logins_.empty() ? "needs credentials" : "refused the credentials",
            url_.http() ? "a token" : "an Ed25519 or ECDSA key"};
  }
  if (LastErrorSays({"cannot redirect"})) {
    return {Error::kDenied, "{} has moved where credentials may not follow ({}); use the new URL", url, cause};
  }
  if (LastErrorSays({"status code: 404", "content-type", "repository not found", "does not appear to be",
                     "cannot find repository"})) {
    return {Error::kNotFound, "there is no repository at {}; check the URL and, if it is private, the credentials",
            url};
  }
  return {Error::kUnavailable, "cannot fetch {}: {}; check the URL and the network", url, cause};
}

}  // namespace weft::git
