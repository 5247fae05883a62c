// Under -v, GCC's collect2 prints the line of the linker that it runs, and CMake learns from that
// line which linker it has. These keep cuweld's real-ld from hiding the answer.
#pragma once
#include "cli/cli.h"

// In the place of a collect2 that the hook has stopped. If the hook will reach the linker too,
// collect2 is run with no real-ld to find, and so prints what it does without cuweld.
int run_collect2(Cli *cli, const char *program, const Strings *argv);
// Where that could not be done, cuweld is run as real-ld. Under -v it then prints the line once
// more, with the real linker's path. Under any other name this does nothing.
void show_real_linker(Cli *cli, const Strings *argv);
