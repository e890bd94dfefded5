# Weft's own checks. On a machine that `./dev test` has set up:  weft run .github/workflows/ci.yml
name: CI
on:
  push:
    branches: [main]
  pull_request:

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  build:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        compiler: [g++]
        type: [Release, Debug]
    env:
      CXX: ${{ matrix.compiler }}
      CMAKE_BUILD_TYPE: ${{ matrix.type }}
      CCACHE_DIR: ${{ github.workspace }}/.ccache
      CCACHE_BASEDIR: ${{ github.workspace }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: .ccache
          key: ccache-${{ matrix.compiler }}-${{ matrix.type }}-${{ github.sha }}
          restore-keys: ccache-${{ matrix.compiler }}-${{ matrix.type }}-
      - run: ./dev build
      - uses: actions/upload-artifact@v4
        with:
          name: weft-${{ matrix.compiler }}-${{ matrix.type }}
          path: build/weft
      - name: Test
        # Rootless Podman needs set-uid helpers, which `weft run` keeps from a job for ubuntu-*.
        run: ./dev test -E Contained

  demo:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: weft-g++-Release
      - run: chmod +x weft && ./weft run configs/demo.yml
