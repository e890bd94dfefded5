#include "weft/store/store.h"

#include <future>
#include <thread>

#include <gmock/gmock.h>

#include "support/dice.h"
#include "support/errors.h"
#include "support/scratch.h"
#include "weft/base/compression.h"

namespace weft::store {
namespace {

using model::Conclusion;
using model::Status;
using testing::ErrorOf;
using ::testing::HasSubstr;

model::Run RunOf(model::RunId id, const std::string& repo = "o/r") {
  return {.id = id, .path = "ci.yml", .repo = repo, .head_sha = "abc"};
}

model::JobRecord JobOf(model::JobId id, const std::string& place) {
  return {{.id = id,
           .run_id = 1,
           .name = "j'\"; --",
           .matrix = {{"z", 1}, {"a", "3.10"}},
           .labels = {"x"},
           .runner_name = "r"},
          place};
}

class Storing : public ::testing::Test {
 protected:
  Storing() {
    store->Commit([](Writer& writer) {
      writer.AddRun(RunOf(1), "{}", "key");
      writer.PutJob(JobOf(1, "b"));
    });
  }

  void Reopen() {
    store.reset();
    store = std::make_unique<Store>(scratch / "data");
  }

  testing::Scratch scratch;
  std::unique_ptr<Store> store = std::make_unique<Store>(scratch / "data");
};

TEST_F(Storing, RecordsComeBackWholeAfterReopening) {
  Reopen();
  EXPECT_EQ(Json(store->Read().Run(1)), Json(RunOf(1)));
  EXPECT_EQ(Json(store->Read().Job(1)), Json(JobOf(1, "b").job));
  EXPECT_EQ(store->Read().RunWithKey("key"), 1);
  EXPECT_EQ(ErrorOf([&] { store->Read().Job(2); }), "there is no job 2");
}

TEST_F(Storing, OneProcessHasTheFolderAndOnlyItsOwnerReadsIt) {
  EXPECT_THAT(ErrorOf([&] { Store second(scratch / "data"); }), HasSubstr("another Weft is using the data folder"));
  EXPECT_EQ(std::filesystem::status(scratch / "data").permissions(), std::filesystem::perms::owner_all);
}

TEST_F(Storing, DataFromALaterReleaseIsRefused) {
  store.reset();
  std::string database = ReadFile(scratch / "data/weft.db");
  database[63] = 99;  // the low byte of user_version
  WriteFile(scratch / "data/weft.db", database);
  EXPECT_THAT(ErrorOf([&] { Reopen(); }), HasSubstr("the data is in format 99"));
}

TEST_F(Storing, ARefusedChangeLeavesNothingAndSparesItsNeighbours) {
  std::promise<void> written;
  store->Write([](Writer& writer) { writer.AddRun(RunOf(2), "{}", ""); }, [&] { written.set_value(); });
  EXPECT_THROW(store->Commit([](Writer& writer) {
    writer.AddRun(RunOf(3), "{}", "");
    writer.AddRun(RunOf(4), "{}", "key");
  }),
               Error);
  written.get_future().get();
  EXPECT_EQ(store->Read().LastRunId(), 2);
}

TEST_F(Storing, ListsFilterPageAndHideEarlierAttempts) {
  store->Commit([](Writer& writer) {
    for (int id = 2; id <= 5; ++id) writer.AddRun(RunOf(id, id % 2 == 0 ? "o/other" : "O/R"), "{}", "");
    model::JobRecord old = JobOf(2, "a");
    old.latest = false;
    writer.PutJob(old);
    writer.PutJob(JobOf(3, "a"));
  });
  const Page<model::Run> runs = store->Read().Runs({.repo = "o/r", .status = "queued"}, {1, 1});
  EXPECT_EQ(runs.total, 3);
  EXPECT_EQ(runs.items.at(0).id, 3);
  EXPECT_EQ(store->Read().Jobs(1, {}).items.at(0).id, 3);
  EXPECT_EQ(store->Read().Jobs(1, {}, true).total, 3);
  EXPECT_EQ(store->Read().JobsOfCommit("o/r", "abc", {}).total, 2);
}

TEST_F(Storing, ALostJobsStepsDoNotRunForEver) {
  store->Commit([](Writer& writer) {
    EXPECT_FALSE(writer.Revise(1, "another runner", ""));
    EXPECT_FALSE(writer.Revise(1, "r", "another token"));
    writer.SetSteps(1, {{.number = 1, .status = Status::kInProgress, .started_at = Time()}, {.number = 2}});
    model::JobRecord lost = JobOf(1, "b");
    lost.job.status = Status::kCompleted;
    writer.PutJob(lost);
  });
  const std::vector<model::Step> steps = store->Read().Job(1).steps;
  EXPECT_EQ(steps.at(0).conclusion, Conclusion::kCancelled);
  EXPECT_EQ(steps.at(1).conclusion, Conclusion::kSkipped);
}

TEST_F(Storing, AnyRangeOfALogReadsTheSameHoweverItWasCutAndResent) {
  testing::Dice dice(7);
  int64_t lines = 0;
  store->Commit([&](Writer& writer) {
    for (int i = 0; i < 30; ++i) {
      model::LogChunk chunk{lines, 1 + static_cast<int64_t>(dice.Below(5)), {0, i}};
      std::string text;
      while (lines < chunk.first_line + chunk.lines) text += fmt::format("line {}\n", lines++);
      chunk.frame = Compress(text);
      for (size_t sent = 1 + dice.Below(2); sent > 0; --sent) writer.AddLogChunk(1, chunk);
    }
  });
  ASSERT_EQ(store->Read().Job(1).log_lines, lines);
  for (int64_t line = 0; line < lines; ++line) {
    ASSERT_EQ(store->Read().LogChunkAt(1, line)->Text(line, line + 1, false), fmt::format("line {}\n", line));
  }
  EXPECT_FALSE(store->Read().LogChunkAt(1, lines));
  EXPECT_EQ(store->Read().LogChunkAt(1, 0)->Text(0, 1, true), "1970-01-01T00:00:00.000Z line 0\n");
}

TEST_F(Storing, ACacheKeyMatchesExactlyOrElseByItsNewestPrefix) {
  store->Commit([](Writer& writer) {
    for (const char* key : {"deps", "deps-old", "deps-new", "dept", "%"}) writer.AddCache({.space = "s", .key = key});
  });
  EXPECT_EQ(store->Read().FindCache("s", "", "", "deps")->key, "deps");
  EXPECT_EQ(store->Read().FindCache("s", "", "", "deps-")->key, "deps-new");
  EXPECT_FALSE(store->Read().FindCache("s", "", "", "d%"));
}

}  // namespace
}  // namespace weft::store
