// The side of `cuweld explain` that runs inside a link.
#pragma once
#include "cli/cli.h"
#include "link/link.h"

// Its words: the folder, the form, the symbol for --why, and the command if it is a compiler's.
#define REQUEST_VARIABLE "CUWELD_EXPLAIN_REQUEST"
enum { REQUEST_FOLDER, REQUEST_FORM, REQUEST_SYMBOL, REQUEST_COMMAND };

// Whether this process runs under `cuweld explain`, and so must leave the link's output alone.
bool is_explaining(void);
// Hands the link's plan to `cuweld explain`, and returns the status for the compiler driver.
// `linker_line` is NULL for `cuweld dlink`.
int explain_link(Cli *cli, Link *link, const LinkOutcome *outcome, const Strings *linker_line);
