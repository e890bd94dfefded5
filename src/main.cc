#include "weft/cli/main.h"

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  const int status = weft::cli::Main(argc, argv);
  // Threads may still be waiting on a remote. All that matters is on disk already, so there is nothing to wind down.
  std::fflush(nullptr);
  std::_Exit(status);
}
