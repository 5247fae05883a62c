// The `cli` room is the command: its options, its subcommands, and all that it prints. No other
// room prints or exits. main.c chooses what to do from the name and the first word.
#pragma once
#include "base/context.h"
#include "options/link.h"

enum { EXIT_USAGE = 2 };

typedef struct Cli {
  Context *ctx;
  LinkOptions link;
  Strings nvcc; // From -Xnvcc
  bool leaves_nvcc;
  bool verbose;
  const char *diagnostics_format;
  size_t printed;      // How many diagnostics have been shown
  const char *mistake; // The first bad value, which counts only if --help does not follow
  bool has_arch_option;
  bool done; // --help or --version was answered
} Cli;
