// `container`, `services` and Docker actions on Podman, with an image made here from BusyBox.
#include "site/site.h"

namespace weft::testing {
namespace {

class Contained : public Desk {
 protected:
  void SetUp() override {
    // A store of the test's own, so that the user's images and containers are not touched.
    environment["CONTAINERS_STORAGE_CONF"] = scratch.Write(
        "storage.conf", fmt::format("[storage]\ndriver = \"vfs\"\ngraphroot = \"{0}/graph\"\nrunroot = \"{0}/run\"\n"
                                    "rootless_storage_path = \"{0}/graph\"\n",
                                    scratch.path().string()));
    const Finished made =
        Bash(R"(mkdir -p ~ image/{bin,tmp,etc}; chmod 1777 image/tmp; cp /bin/busybox image/bin; touch image/etc/inside
        for name in $(busybox --list | grep -vx busybox); do ln -s busybox "image/bin/$name"; done
        tar -C image -c . | podman import -q --change 'ENV PATH=/bin' - localhost/tiny:1
        test $EUID = 0 || : <> /dev/net/tun  # a rootless network needs it)");
    if (made.status != 0) GTEST_SKIP() << "Podman does not work here: " << made.err;
    flags = {"--runner-config",
             scratch.Write("runner.yml", fmt::format("container_engine: podman\ncontainer_mounts: ['{}:/data:ro']",
                                                     checkout.string()))};
  }

  void TearDown() override {
    if (!IsSkipped())
      EXPECT_EQ(Bash("podman ps --all --quiet; podman network ls --quiet --filter name=\"weft-$(printf %s "
                     "\"$HOME/.local/share/weft/local/work/1\" | sha256sum | cut -c-12)\"")
                    .out,
                "");
    Bash("podman rmi --all --force; test $EUID = 0 || podman system migrate");
  }

  Finished Bash(const std::string& script) const {
    return Execute({{"bash", "-ec", script}, scratch.path(), environment});
  }

  std::vector<std::string> flags;
};

TEST_F(Contained, StepsAndActionsRunInsideTheJobsContainer) {
  const Files action = {
      {"js/action.yml", "inputs: {two-words: {}}\nruns: {using: node20, main: m.js}"},
      {"js/m.js", "require('fs').statSync('/etc/inside'); console.log(`js<${process.env['INPUT_TWO-WORDS']}>`)"}};
  const std::string log = Passes(R"yaml(on: push
jobs:
  j:
    runs-on: ubuntu-latest
    container: {image: "localhost/tiny:1", env: {OWN: "a b"}, options: --hostname 'boxed'}
    steps:
      - uses: actions/checkout@v4
      - run: |
          test -e /etc/inside -a -e js/m.js -a -e /data/js/m.js -a "$OWN $(hostname)" = "a b boxed" -a -n '${{ job.container.id }}'
          printf 'TEXT<<E\nx\ny\nE\n' >> "$GITHUB_ENV"; echo /extra >> "$GITHUB_PATH"
          mkdir -m 500 locked
      - run: test "$PATH" = /extra:/bin -a "$(echo "$TEXT" | wc -l)" = 2
      - {uses: ./js, with: {two-words: yes}}
      - {run: exec sleep 100, timeout-minutes: 0.02, continue-on-error: true}
      - run: test -z "$(pidof sleep)"
  next: {runs-on: linux, needs: j, steps: [{uses: actions/checkout@v4}, {run: test ! -e locked -a ! -e /etc/inside}]}
)yaml",
                                 action, flags);
  EXPECT_THAT(log, HasSubstr("js<yes>"));
}

TEST_F(Contained, AContainersOwnUserCanWriteTheWorkspace) {
  Passes(R"(on: push
jobs:
  j:
    runs-on: linux
    container: {image: "localhost/tiny:1", options: --user 1234}
    steps:
      - uses: actions/checkout@v4
      - run: test $(id -u) = 1234; mkdir -m 700 mine; touch mine/file; echo more >> tracked; echo A=1 >> "$GITHUB_ENV"
      - run: test "$A" = 1
  next: {runs-on: linux, needs: j, steps: [{uses: actions/checkout@v4}, {run: test ! -e mine -a ! -s tracked}]}
)",
         {{"tracked", ""}}, flags);
}

TEST_F(Contained, ServicesAreHealthyBeforeStepsReachThem) {
  Passes(R"(on: push
jobs:
  j:
    runs-on: linux
    strategy: {max-parallel: 1, matrix: {image: ["", "localhost/tiny:1"]}}
    container: ${{ matrix.image }}
    services:
      web:
        image: localhost/tiny:1
        entrypoint: sh
        command: -c 'sleep 0.5; echo $WORD > /tmp/index.html; httpd -f -h /tmp'
        env: {WORD: served}
        ports: ["127.0.0.1::80"]
        options: --health-cmd "wget -qO- 127.0.0.1" --health-interval 1s --health-retries 30
    steps:
      - if: matrix.image
        run: test $(wget -Y off -qO- http://web) = served
      - if: "!matrix.image"
        run: test $(curl -s --noproxy '*' 127.0.0.1:${{ job.services.web.ports[80] }}) = served
)",
         {}, flags);
}

TEST_F(Contained, AServiceThatIsNotWellFailsTheJobBeforeItsSteps) {
  const Outcome outcome = RunWorkflow(R"(on: push
jobs:
  j:
    runs-on: linux
    services:
      db: {image: "localhost/tiny:1", command: sh -c 'echo no-$((1 + 1))-disk; sleep 100', options: --health-cmd false --health-retries 1}
    steps: [{run: echo reached, if: always()}]
)",
                                      {}, flags);
  EXPECT_EQ(outcome.run["jobs"][0]["reason"], "ci.yml:6:7: the service 'db' failed its health check");
  EXPECT_THAT(outcome.log, HasSubstr("no-2-disk"));
  EXPECT_THAT(outcome.log, Not(HasSubstr("reached")));
}

TEST_F(Contained, DockerActionsAreBuiltAndGivenTheirArguments) {
  const Files action = {
      {"d/action.yml",
       "inputs: {who: {default: all}}\nruns: {using: docker, image: Dockerfile, args: ['${{ inputs.who }}'], env: {E: "
       "e}}"},
      {"d/Dockerfile", "FROM localhost/tiny:1\nCOPY go.sh /go.sh\nRUN chmod 755 /go.sh\nENTRYPOINT [\"/go.sh\"]\n"},
      {"d/go.sh", "#!/bin/sh\necho \"text=$1/$INPUT_WHO/$E/$PWD\" >> \"$GITHUB_OUTPUT\"; touch made\n"}};
  const std::string log = Passes(R"(on: push
jobs:
  j:
    runs-on: linux
    steps:
      - uses: actions/checkout@v4
      - {uses: ./d, id: d, with: {who: a b}}
      - {uses: "docker://localhost/tiny:1", with: {entrypoint: sh, args: -c 'test -e made'}}
      - run: echo "out<${{ steps.d.outputs.text }}>"
)",
                                 action, flags);
  EXPECT_THAT(log, HasSubstr("] out<a b/a b/e//github/workspace>"));
}

using Uncontained = Desk;

TEST_F(Uncontained, WithoutAnEngineTheJobFailsAndNeverRunsOnTheHost) {
  const Outcome outcome = RunWorkflow(
      "on: push\njobs: {j: {runs-on: linux, container: debian, steps: [{run: echo reached, if: always()}]}}", {},
      {"--runner-config", scratch.Write("runner.yml", "container_engine: absent-engine")});
  EXPECT_EQ(outcome.run["jobs"][0]["reason"],
            "ci.yml:2:39: this needs a container, and the runner 'local' has no working absent-engine");
  EXPECT_THAT(outcome.log, Not(HasSubstr("reached")));
}

}  // namespace
}  // namespace weft::testing
