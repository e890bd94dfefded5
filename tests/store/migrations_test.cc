#include "store/migrations.h"

#include <gmock/gmock.h>

#include "support/errors.h"
#include "support/scratch.h"
#include "weft/store/store.h"

namespace weft::store {
namespace {

TEST(Migrations, RunOnceAndAllOrNone) {
  const testing::Scratch scratch;
  Connection connection(scratch / "db", true);
  std::vector<const char*> scripts = {"CREATE TABLE t (n); INSERT INTO t VALUES (1);"};
  Migrate(connection, scripts);
  scripts.insert(scripts.end(), {"UPDATE t SET n = n + 1;", "UPDATE absent SET n = 0;"});
  EXPECT_THAT(testing::ErrorOf([&] { Migrate(connection, scripts); }),
              ::testing::HasSubstr("from format 1 to 3, so it is left as it was"));
  EXPECT_EQ(connection.Query("SELECT n FROM t").First<int>(), 1);
  scripts.pop_back();
  for (int start = 0; start < 2; ++start) Migrate(connection, scripts);
  EXPECT_EQ(connection.Query("SELECT n FROM t").First<int>(), 2);
}

TEST(Migrations, DataOfALaterReleaseIsRefusedAndLeftAlone) {
  const testing::Scratch scratch;
  Connection(scratch / "weft.db", true).RunScript("PRAGMA user_version = 999");
  const std::string before = ReadFile(scratch / "weft.db");
  EXPECT_THAT(testing::ErrorOf([&] { const Store store(scratch.path()); }),
              ::testing::HasSubstr("the data is in format 999"));
  EXPECT_EQ(ReadFile(scratch / "weft.db"), before);
}

}  // namespace
}  // namespace weft::store
