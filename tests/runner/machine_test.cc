#include "weft/runner/machine.h"

#include <gmock/gmock.h>

#include "runner/housekeeping.h"
#include "runner/job_gpus.h"
#include "support/child.h"
#include "support/errors.h"
#include "weft/base/environment.h"

namespace weft::runner {
namespace {

using ::testing::ElementsAre;

// A machine whose drivers are files of the test's.
class Detecting : public ::testing::Test {
 protected:
  Detecting() {
    setenv("PATH", fake.path().c_str(), 1);
    for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"}) unsetenv(name);
  }
  ~Detecting() override { setenv("PATH", path.c_str(), 1); }

  std::vector<std::string> Gpus(const std::vector<std::string>& wanted = {}) const {
    return DetectMachine(wanted, fake.path()).hardware.gpus;
  }

  const testing::Scratch fake;
  const std::string path = Getenv("PATH");
};

TEST_F(Detecting, AnAmdGpuIsFoundByItsPlaceAmongTheNodes) {
  fake.Write("0/properties", "simd_count 0\ndrm_render_minor 0\n");
  fake.Write("1/properties", "simd_count 416\ngfx_target_version 90010\ndrm_render_minor 129\n");
  fake.Write("2/properties", "simd_count 416\ngfx_target_version 90010\ndrm_render_minor 137\n");
  EXPECT_THAT(DetectMachine({}, fake.path()).Labels(), ::testing::IsSupersetOf({"gpu", "gpus-2", "amd", "gfx90a"}));
  EXPECT_THAT(GpuDevices(GpuVendor::kAmd, {"1"}, fake.path()), ElementsAre("/dev/kfd", "/dev/dri/renderD137"));
}

TEST_F(Detecting, NvidiasAreKeptWithinWhatWasInherited) {
  EXPECT_THAT(Gpus(), ElementsAre());
  const Path program =
      fake.Write("nvidia-smi",
                 "#!/bin/sh\nfor n in 0 1 2 3; do echo \"$n, NVIDIA H100 80GB HBM3\"; done; echo '  Minor Number : 7'");
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  EXPECT_THAT(DetectMachine({}, fake.path()).Labels(),
              ::testing::IsSupersetOf({"gpus-4", "nvidia", "nvidia-h100-80gb-hbm3"}));
  EXPECT_THAT(GpuDevices(GpuVendor::kNvidia, {"1"}), ::testing::Contains("/dev/nvidia7"));
  setenv("CUDA_VISIBLE_DEVICES", "2,3", 1);
  EXPECT_THAT(Gpus(), ElementsAre("2", "3"));
  EXPECT_THAT(Gpus({"3"}), ElementsAre("3"));
  EXPECT_THAT(Gpus({"0"}), ElementsAre("2"));
  EXPECT_THAT(testing::ErrorOf([&] { Gpus({"5"}); }), ::testing::HasSubstr("not among those"));
  setenv("CUDA_VISIBLE_DEVICES", "1,2", 1);
  setenv("ROCR_VISIBLE_DEVICES", "0", 1);
  EXPECT_THAT(Gpus({"all"}), ElementsAre("1", "2"));
  EXPECT_THAT(testing::ErrorOf([&] { Gpus({"0"}); }), ::testing::HasSubstr("not among those"));
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  EXPECT_THAT(Gpus(), ElementsAre());
}

TEST(JobGpus, AContainerGetsTheJobsOwnAndAWorkflowCountsWithinThem) {
  Slot slot({.gpu_vendor = GpuVendor::kNvidia});
  const Job job(slot, {.gpus = {"4", "6"}}, {});
  EXPECT_THAT(WithOwnGpus(job, false, {"--gpus", "all", "--ipc=host"}),
              ElementsAre("--ipc=host", "--gpus=\"device=4,6\""));
  EXPECT_THAT(WithOwnGpus(job, true, {"--gpus=all"}),
              ElementsAre("--device=nvidia.com/gpu=4", "--device=nvidia.com/gpu=6"));
  EXPECT_THAT(WithOwnGpus(job, true, {"--ipc=host"}), ElementsAre("--ipc=host"));
  for (const auto& [inside, set, seen] : {std::tuple(false, "1", "6"),
                                          {false, "4,6", "4,6"},
                                          {false, "4", ""},
                                          {false, "0,1,2,3", "4,6"},
                                          {false, "", ""},
                                          {true, "1", "1"}}) {
    Environment variables = {{"CUDA_VISIBLE_DEVICES", set}};
    AddGpuVariables(job, inside, variables);
    EXPECT_EQ(variables["CUDA_VISIBLE_DEVICES"], seen);
    EXPECT_EQ(variables["ROCR_VISIBLE_DEVICES"], inside ? "0,1" : "4,6");
  }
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
    return testing::Shell(work.path(), "shopt -s nullglob; echo 1/warm/* 1/actions/*/*/* outside/* weft-trash/*") ==
           "1/warm/new 1/actions/o/s/v1 outside/precious";
  }));
}

}  // namespace
}  // namespace weft::runner
