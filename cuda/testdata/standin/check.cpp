// This program translates the PTX that the stand-in is built from, so that the build stops at an unknown instruction.
#include <cstdio>
#include <stdexcept>

#include "program.h"

int main() {
  try {
    standin::translate(standin::standin_ptx);
  } catch (const std::exception& error) {
    fprintf(stderr, "the stand-in cannot translate the PTX: %s\n", error.what());
    return 1;
  }
}
