#pragma once

#include <functional>
#include <optional>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/child.h"
#include "support/scratch.h"
#include "weft/base/error.h"
#include "weft/git/mirror.h"
#include "weft/git/work_tree.h"

namespace weft::git {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using testing::Shell;

/// The message of the Error that `action` has to throw.
std::string ErrorOf(Error::Kind kind, const std::function<void()>& action);

/// Each path under a folder, .git aside, with its type, permissions and content.
std::string FilesOf(const Path& folder);

/// Sets an environment variable for as long as it lives.
class Variable {
 public:
  Variable(const char* name, const std::string& value);
  Variable(const Variable&) = delete;
  ~Variable();

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// Checks a revision out as a runner would, and returns the pack that it took.
Pack CheckOut(Mirror& mirror, const Path& folder, const Revision& revision, PackRequest request = {},
              CheckoutOptions options = {});

/// An empty repository on the branch main, a mirror of it, and a place for a work tree.
class GitTest : public ::testing::Test {
 protected:
  GitTest();

  std::string InOrigin(const std::string& script) const { return Shell(origin_, script); }
  std::string InTree(const std::string& script) const { return Shell(tree_, script); }

  /// Runs a script in the origin, commits what it leaves, and returns the commit.
  std::string CommitAfter(const std::string& script, const std::string& message = "change") const;

  /// Checks `ref` out into the work tree.
  Pack Get(const std::string& ref, PackRequest request = {}, CheckoutOptions options = {});

  testing::Scratch scratch_;
  const Path origin_ = scratch_ / "origin";
  const Path tree_ = scratch_ / "tree";
  Mirror mirror_{scratch_ / "mirror", MakeRemote(origin_.string())};
};

}  // namespace weft::git
