// A real Slurm of one node with two make-believe GPUs, on loopback and as whoever runs the test.
#include <netinet/in.h>
#include <sys/socket.h>

#include <csignal>

#include "pools/elastic_site.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

int FreePort() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  EXPECT_EQ(bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

class OnSlurm : public ElasticSite {
 protected:
  void SetUp() override {
    const std::string home = scratch / "slurm", tools = WEFT_SOURCE_DIR "/build/tools/services/usr";
    environment["SLURM_CONF"] = home + "/slurm.conf";
    environment["PATH"] = fmt::format("{0}/bin:{0}/sbin:{1}", tools, Getenv("PATH"));
    scratch.Write("slurm/slurm.conf", fmt::format(R"(
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={2}
SlurmdPort={3}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={1}
SlurmdUser={1}
AuthInfo=socket={0}/munge.socket
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/controller.pid
SlurmdPidFile={0}/node.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
MailProg=/bin/true
KillWait=2
GresTypes=gpu
NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4 Gres=gpu:2
PartitionName=gpus Nodes=one State=UP
)",
                                                  home, UserName(), FreePort(), FreePort()));
    scratch.Write("slurm/gres.conf", "Name=gpu File=/dev/zero\nName=gpu File=/dev/full\n");
    Shell(home, "mkdir state spool && head -c 64 /dev/urandom > munge.key && chmod 600 munge.key");
    // They go by their own names, which Debian gives a suffix.
    Shell(home, fmt::format("for name in slurmctld slurmd slurmstepd; do ln -s {}/sbin/$name-wlm $name; done", tools));
    Launch({"munged", "--foreground", "--force", "--socket=munge.socket", "--key-file=munge.key",
            "--pid-file=munge.pid", "--seed-file=munge.seed"});
    ASSERT_TRUE(Eventually([&] { return std::filesystem::exists(home + "/munge.socket"); })) << services[0]->err();
    Launch({"./slurmctld", "-D"});
    Launch({"./slurmd", "-D", "-N", "one", "-d", home + "/slurmstepd"});
    ASSERT_TRUE(Eventually([&] { return Slurm("sinfo -h -o %t") == "idle"; }))
        << services[1]->err() << services[2]->err();
  }

  void TearDown() override {
    KillDaemon();
    Slurm("scancel --me");
    EXPECT_TRUE(Eventually([&] { return Slurm("squeue -h").empty(); }));
  }

  void Launch(std::vector<std::string> words) {
    words.insert(words.begin(), "env");
    services.push_back(std::make_unique<Child>(Command{words, scratch / "slurm", environment}));
  }

  std::string Slurm(const std::string& command) const {
    return std::string(Trim(Execute({{"sh", "-c", command}, scratch.path(), environment}).out));
  }

  std::vector<std::unique_ptr<Child>> services;
};

TEST_F(OnSlurm, AMatrixRunsFromNoRunnersAndThePoolReturnsToNone) {
  const std::string settings = R"(
pools:
  gpu: {labels: big, engine: slurm, partition: gpus, max: 3, gpus: 1, time_limit_minutes: 30, idle_seconds: 0.5, preemptible: true}
  lost: {engine: slurm, partition: nowhere, max: 1}
)";
  StartDaemon(settings);
  const std::string script =
      fmt::format("test ! -e {}/admin.token; echo \"device $CUDA_VISIBLE_DEVICES\"; ", data.string());
  const int64_t run = Submit(Matrix(4, script + WaitAt("go")));
  const int64_t refused = Submit(Matrix(1, ":", "lost"));
  ASSERT_TRUE(Eventually([&] { return Get("/runs/1")["counts"]["in_progress"] == 2; }))
      << daemon->err() << services[2]->err();
  EXPECT_TRUE(WaitsBecause(run, "The pool 'gpu' waits for Slurm, which says: Resources."));
  EXPECT_TRUE(WaitsBecause(refused, "invalid partition specified: nowhere"));
  Request("POST", fmt::format("/runs/{}/cancel", refused));
  EXPECT_EQ(Slurm("squeue -h -t R -o '%P %l %b' | sort -u"), "gpus 30:00 gres:gpu:1");
  std::set<std::string> devices;
  for (const int job : {0, 1}) {
    ASSERT_TRUE(Eventually([&] { return Log(Jobs(run)[job]["id"]).find("\ndevice ") != std::string::npos; }));
    devices.insert(SplitList(Log(Jobs(run)[job]["id"]), "\n").back());
  }
  EXPECT_EQ(devices, (std::set<std::string>{"device 0", "device 1"}));

  StartDaemon(settings);
  ASSERT_TRUE(Eventually([&] { return DumpJson(Get("/runners")).find("offline") == std::string::npos; }));
  Slurm("scancel --name=weft-" + Jobs(run)[0]["runner_name"].get<std::string>());
  EXPECT_TRUE(Eventually([&] { return Jobs(run)[0]["run_attempt"] == 2; })) << DumpJson(Jobs(run));
  Open("go");
  EXPECT_EQ(Finish(run)["conclusion"], "success");
  EXPECT_TRUE(ReturnsToZero());
  EXPECT_TRUE(Eventually([&] { return Slurm("squeue -h").empty(); }));
}

}  // namespace
}  // namespace weft::testing
