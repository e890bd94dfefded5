#include <gmock/gmock.h>

#include "runner/gpu_devices.h"
#include "runner/housekeeping.h"
#include "support/child.h"
#include "weft/base/environment.h"

namespace weft::runner {
namespace {

using ::testing::ElementsAre;

TEST(GpuDevices, AnAmdGpuIsFoundByItsPlaceAmongTheNodes) {
  const testing::Scratch topology;
  topology.Write("0/properties", "simd_count 0\ndrm_render_minor 0\n");
  topology.Write("1/properties", "simd_count 416\ndrm_render_minor 129\n");
  topology.Write("2/properties", "simd_count 416\ndrm_render_minor 137\n");
  const std::string path = Getenv("PATH");
  setenv("PATH", "", 1);  // or a real nvidia-smi would answer
  EXPECT_THAT(GpuDevices({"1"}, topology.path()), ElementsAre("/dev/dri/renderD137", "/dev/kfd"));
  EXPECT_THAT(GpuDevices({"2"}, topology.path()), ElementsAre());
  setenv("PATH", path.c_str(), 1);
}

TEST(Housekeeping, TreesGoByAgeAndThenOldestFirstAndNoLinkIsFollowed) {
  const testing::Scratch work;
  testing::Shell(work.path(), R"(
      mkdir -p 1/warm/{new,older,stale} 2 outside/precious 1/actions/o/{r/v1,s/v1}; ln -s ../outside 2/warm
      for tree in 1/warm/*; do head -c 600000 /dev/urandom > $tree/file; done
      touch -d '2 days ago' 1/warm/older; touch -d '30 days ago' 1/warm/stale outside/precious 1/actions/o/r/v1)");
  const Settings settings{.work_trees_gb = 0.001};
  Housekeeping housekeeping(work.path(), settings);
  housekeeping.SweepIfDue();
  EXPECT_TRUE(testing::Eventually([&] {
    return testing::Shell(work.path(), "shopt -s nullglob; echo 1/warm/* 1/actions/*/*/* outside/* trash/*") ==
           "1/warm/new 1/actions/o/s/v1 outside/precious";
  }));
}

}  // namespace
}  // namespace weft::runner
