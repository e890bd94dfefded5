#include "runner/outbox.h"

#include <gmock/gmock.h>

#include "support/scratch.h"

namespace weft::runner {
namespace {

std::vector<std::string> AllOf(Outbox& outbox) {
  std::vector<std::string> messages;
  while (auto message = outbox.Next()) messages.push_back(std::move(*message));
  return messages;
}

TEST(Outbox, ASpoolThatIsCutAnywhereGivesBackItsWholeReports) {
  const testing::Scratch scratch;
  const std::vector<std::string> reports = {"one\n", std::string("\0\n 2", 4), "end"};
  {
    Outbox outbox(scratch / "spool");
    outbox.SetInstance("daemon");
    for (const std::string& report : reports) outbox.Add(7, report, report == "end");
    outbox.Spool();
  }
  const std::string whole = ReadFile(scratch / "spool");
  for (size_t size = 0; size <= whole.size(); ++size) {
    std::vector<std::string> expected;
    for (const std::string& report : reports) {
      if (whole.rfind(report) + report.size() <= size) expected.push_back(report);
    }
    {
      Outbox cut(scratch.Write("cut", whole.substr(0, size)));
      EXPECT_EQ(cut.creditor(), expected.empty() ? "" : "daemon");
      EXPECT_EQ(cut.jobs().size(), size == whole.size() ? 1 : 0);
      cut.Add(8, "later", false);
      cut.Spool();
    }
    expected.emplace_back("later");
    Outbox again(scratch / "cut");
    EXPECT_EQ(AllOf(again), expected) << size;
    again.Acknowledge(std::ssize(expected));
    EXPECT_EQ(ReadFile(scratch / "cut"), "");
  }
}

TEST(Outbox, MemoryOverflowsOnlyUntilItIsSpooledAndIsSentAFewAtATime) {
  const testing::Scratch scratch;
  Outbox outbox(scratch / "spool");
  for (int i = 0; i < 20; ++i) outbox.Add(1, std::string(1 << 20, 'x'), false);
  EXPECT_TRUE(outbox.overflowing());
  outbox.Spool();
  EXPECT_FALSE(outbox.overflowing());
  EXPECT_EQ(AllOf(outbox).size(), 9);
  outbox.Acknowledge(2);
  EXPECT_EQ(AllOf(outbox).size(), 2);
}

}  // namespace
}  // namespace weft::runner
