// The command's state, and its subcommands. Each returns the exit status.
#pragma once
#include "base/context.h"
#include "link/options.h"

enum { EXIT_USAGE = 2 };

typedef struct Cli {
  Context *ctx;
  LinkOptions link;
  Strings nvcc; // From -Xnvcc
  bool verbose;
  const char *diagnostics_format;
  Strings exported; // "CUWELD_NAME=value" for each option on the line, to hand to nested links
  size_t printed;   // How many diagnostics have been shown
  bool done;        // --help or --version was answered
} Cli;
