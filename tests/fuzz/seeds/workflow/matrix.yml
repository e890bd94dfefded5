on: {push: {branches: [main, '!x/**']}, schedule: [{cron: '*/5 1-3 * * MON'}]}
concurrency: {group: "g-${{ github.ref }}", cancel-in-progress: true}
jobs:
  a:
    name: ${{ matrix.os }} ${{ matrix.host.arch }}
    runs-on: [self-hosted, "${{ matrix.os }}"]
    timeout-minutes: ${{ matrix.n }}
    strategy:
      max-parallel: 2
      matrix:
        os: &systems [linux, mac]
        n: [1, 2.5]
        host: [{arch: arm}]
        exclude: [{os: mac, n: 1}]
        include: [{os: linux, more: *systems}]
    outputs: {o: "${{ steps.s.outputs.o }}"}
    steps:
      - id: s
        if: always()
        run: |
          echo ${{ github.event.issue.title }}
