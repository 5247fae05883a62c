// The one way to run a child: an argument array, never a shell.
#pragma once
#include "base/context.h"

typedef struct Command {
  Strings argv;        // argv[0] is looked for on PATH unless it holds a slash
  Strings env;         // "NAME=value" sets a variable and "NAME" unsets one. The last counts
  const char *folder;  // Where it runs, or NULL
  const char *program; // What runs in place of argv[0], or NULL
  bool keeps_stdout;   // Only its standard error is captured
  const char *input;   // The file that is its standard input, or NULL for ours. Not with `folder`
  double deadline;     // The clock_ms() at which a captured command is stopped, or 0

  bool timed_out;
  int status;         // As from waitpid
  const char *output; // Standard output and error together, if they were captured
} Command;

// Runs commands side by side, within this process's share of jobs, and captures their output.
// False if one could not be started (which is reported) or the job was interrupted. A command
// that ran and failed is the caller's to judge.
bool commands_run(Context *ctx, Command *commands, size_t count);
// Work that goes with each command, and is done while others run. False, after reporting why,
// starts no more of them.
typedef struct CommandSteps {
  bool (*before)(void *data, size_t index); // May fill the command in. An empty one is skipped
  bool (*after)(void *data, size_t index);  // Not after a failed step or an interrupt
  void *data;
} CommandSteps;
bool commands_run_with(Context *ctx, Command *commands, size_t count, CommandSteps steps);
// Runs one command on our own standard streams.
bool command_run_attached(Context *ctx, Command *command);
// Becomes the command. Returns only after reporting why it could not.
void command_exec(Context *ctx, const Command *command);

bool command_succeeded(const Command *command);
// Reports how a command ended, with all its output. Returns false.
bool command_report_failure(Context *ctx, const Command *command, const char *subject);
// The words as one would type them to a shell. For showing only.
const char *command_text(Arena *arena, const Strings *argv);
