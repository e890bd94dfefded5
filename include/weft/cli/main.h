#pragma once

namespace weft::cli {

/// The `weft` program, as docs/cli.md describes it. Returns its exit status.
int Main(int argc, char** argv);

}  // namespace weft::cli
