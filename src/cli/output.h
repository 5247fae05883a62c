// All that the command says on standard error: diagnostics, -v lines and progress.
#pragma once
#include "cli/cli.h"

// Sends the context's traces and progress to standard error, as `cli` asks.
void output_attach(Cli *cli);
// Ends the phase that progress shows, and prints the diagnostics that have not been printed yet.
void output_diagnostics(Cli *cli);
