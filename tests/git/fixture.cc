#include "fixture.h"

#include <cstdlib>

namespace weft::git {

std::string ErrorOf(Error::Kind kind, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

std::string FilesOf(const Path& folder) {
  return Shell(folder, R"(find . -mindepth 1 -path ./.git -prune -o -printf '%p %y %m %l\n' | sort
                          find . -path ./.git -prune -o -type f -exec cksum {} + | sort)");
}

Variable::Variable(const char* name, const std::string& value) : name_(name) {
  if (const char* before = getenv(name)) before_ = before;
  setenv(name, value.c_str(), 1);
}

Variable::~Variable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

Pack CheckOut(Mirror& mirror, const Path& folder, const Revision& revision, PackRequest request,
              CheckoutOptions options) {
  WorkTree tree(folder);
  request.sha = revision.sha;
  request.ref = revision.ref;
  request.holding = tree.Holding();
  options.revision = revision;
  options.origin_url = mirror.remote().url;
  Pack pack = mirror.MakePack(request);
  tree.Checkout(request, pack, options);
  return pack;
}

GitTest::GitTest() { Shell(scratch_.path(), "git init -q -b main --template= origin"); }

std::string GitTest::CommitAfter(const std::string& script, const std::string& message) const {
  return InOrigin(
      fmt::format("{}\ngit add -A; git commit -q --allow-empty -m '{}'; git rev-parse HEAD", script, message));
}

Pack GitTest::Get(const std::string& ref, PackRequest request, CheckoutOptions options) {
  return CheckOut(mirror_, tree_, mirror_.Resolve(ref), std::move(request), std::move(options));
}

}  // namespace weft::git
