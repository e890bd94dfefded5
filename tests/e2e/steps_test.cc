// What steps see and can do.
#include "site/site.h"

namespace weft::testing {
namespace {

using Steps = Desk;

std::string Job(const std::string& steps, const std::string& keys = "") {
  return "on: push\njobs:\n  j:\n    runs-on: linux\n" + keys + "    steps:" + steps;
}

TEST_F(Steps, HandOnEnvPathAndOutputs) {
  Passes(Job(R"yaml(
      - id: first
        run: |
          mkdir bin; printf '#!/bin/sh\necho mine' > bin/tool; chmod +x bin/tool
          echo "$PWD/bin" >> "$GITHUB_PATH"
          printf 'TEXT<<END\na\nb\nEND\nLEVEL=file\nGITHUB_SHA=forged\n' >> "$GITHUB_ENV"
          echo 'n=5' >> "$GITHUB_OUTPUT"
      - if: steps.first.outputs.n > 4
        env: {OWN: "${{ env.LEVEL }}!"}
        working-directory: bin
        run: |
          test "$(tool) $OWN $TEXT" = "mine file! a"$'\n'b
          test "$GITHUB_SHA" = ${{ github.sha }} -a "$(basename "$PWD")" = bin -a "$CI" = true
          grep -q '"after": "${{ github.sha }}"' "$GITHUB_EVENT_PATH"
)yaml",
             "    env: {LEVEL: job}\n"));
}

TEST_F(Steps, RunUnderTheShellThatTheyName) {
  const Outcome outcome = RunWorkflow(Job(R"(
      - run: false | true
      - {run: false | true, shell: bash, continue-on-error: true, id: strict}
      - run: print "perl<${{ steps.strict.outcome }}>\n"
        shell: perl -w {0}
      - {run: echo, shell: fish}
)"));
  EXPECT_THAT(outcome.log, HasSubstr("] perl<failure>\n"));
  EXPECT_EQ(
      outcome.run["jobs"][0]["reason"],
      "ci.yml:10:28: 'fish' is no shell that Weft knows; write a command with {0} for the script, as in 'fish {0}'");
}

TEST_F(Steps, GetOnlyAllowedVariablesOfTheRunner) {
  environment.insert({{"AWS_SECRET", "x"}, {"WEFT_TOKEN", "x"}, {"CUDA_HOME", "/cuda"}, {"TEAM_A", "a"}});
  scratch.Write("before.sh", "#!/bin/sh\necho \"HOOKED=$GITHUB_JOB\" >> \"$GITHUB_ENV\"\n");
  Shell(scratch.path(), "chmod +x before.sh");
  const Path settings = scratch.Write(
      "runner.yml", "pass_env: [TEAM_*, WEFT_*]\nenv: {FIXED: 1}\nbefore_job: before.sh\nafter_job: /bin/true\n");
  const Outcome outcome = RunWorkflow(
      Scripts({R"(test "${AWS_SECRET-no} ${WEFT_TOKEN-no} $CUDA_HOME $TEAM_A $FIXED $HOOKED" = "no no /cuda a 1 j")"}),
      {}, {"--runner-config", settings});
  EXPECT_EQ(outcome.status, 0) << outcome.log;
  EXPECT_EQ(outcome.run["jobs"][0]["steps"][2]["name"], "After the job");
}

TEST_F(Steps, ThatIgnoreSignalsAreEndedAndNothingOutlivesTheJob) {
  const Outcome outcome = RunWorkflow(Job(fmt::format(R"yaml(
      - run: setsid sh -c '{}; exec sleep 100' >/dev/null 2>&1 &
      - run: |
          (sleep 0.05 & echo $! > orphan)
          while kill -0 "$(cat orphan)" 2>/dev/null; do sleep 0.01; done
      - run: trap '' INT; sleep 100
        timeout-minutes: 0.002
)yaml",
                                                      Reach("daemon"))));
  EXPECT_EQ(outcome.states, "j=failure");
  EXPECT_THAT(outcome.log, HasSubstr("The step ran past its 'timeout-minutes' of 120ms."));
  EXPECT_THAT(outcome.log, HasSubstr("Ended 1 process that the job left running."));
  EXPECT_FALSE(IsAlive(ReadFile(scratch / "marks/daemon")));
}

TEST_F(Steps, ThatKillTheirSlotFailAloneAndLeaveNothing) {
  const Outcome outcome = RunWorkflow(Job(fmt::format("\n      - run: {}; kill -9 $PPID; sleep 100\n", Reach("step"))) +
                                      "  next: {runs-on: linux, needs: j, if: always(), steps: [{run: 'true'}]}\n");
  EXPECT_EQ(outcome.states, "j=failure, next=success");
  EXPECT_EQ(outcome.run["jobs"][0]["reason"], "The process that ran it on 'local' died (Killed).");
  EXPECT_FALSE(IsAlive(ReadFile(scratch / "marks/step")));
}

TEST_F(Steps, AJobOutputThatHoldsASecretIsDropped) {
  const std::string log =
      Passes(Job(R"(
      - id: s
        run: echo "::add-mask::k$((6 * 7))y"; printf 'secret=a-k%sy\nplain=ok\n' $((6 * 7)) >> "$GITHUB_OUTPUT"
  next:
    runs-on: linux
    needs: j
    steps: [{run: "test '${{ needs.j.outputs.secret }}/${{ needs.j.outputs.plain }}' = /ok"}]
)",
                 "    outputs: {secret: '${{ steps.s.outputs.secret }}', plain: '${{ steps.s.outputs.plain }}'}\n"));
  EXPECT_THAT(log, HasSubstr("The output 'secret' is dropped"));
  EXPECT_THAT(log, Not(HasSubstr("k42y")));
}

TEST_F(Steps, InTheBackgroundCountWhenTheyAreWaitedFor) {
  const Outcome outcome = RunWorkflow(Job(R"(
      - {id: server, background: true, run: "touch up; sleep 100"}
      - id: slow
        background: true
        run: until test -e go; do sleep 0.01; done; echo o=1 >> "$GITHUB_OUTPUT"; echo E=1 >> "$GITHUB_ENV"
      - run: until test -e up; do sleep 0.01; done; test -z "$E"; touch go
      - wait: slow
      - cancel: server
      - parallel:
          - run: touch left; until test -e right; do sleep 0.01; done
          - run: touch right; until test -e left; do sleep 0.01; done
      - run: echo "seen<$E ${{ steps.slow.outputs.o }} ${{ steps.server.outcome }} ${{ job.status }}>"
      - {background: true, run: exit 1}
)"));
  EXPECT_THAT(outcome.log, HasSubstr("] seen<1 1 cancelled success>"));
  EXPECT_EQ(outcome.states, "j=failure");
}

TEST_F(Steps, WhatWeftCannotHonourIsNamedWhenTheJobRuns) {
  const std::string log =
      Passes(Job(" [{run: 'true'}]\n", "    environment: release\n    permissions: {id-token: write}\n"));
  EXPECT_THAT(log, HasSubstr("[j] ##[warning]Weft issues no OIDC tokens"));
  EXPECT_THAT(log, HasSubstr("[j] ##[warning]'environment' picks this job's secrets"));
}

}  // namespace
}  // namespace weft::testing
