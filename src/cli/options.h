// Options are tables. One parser reads the common table and a subcommand's own.
#pragma once
#include "cli/cli.h"

typedef enum OptionKind {
  OPTION_FLAG,   // bool
  OPTION_TEXT,   // const char *
  OPTION_PATH,   // const char *, made absolute so that it holds in nested links
  OPTION_CHOICE, // const char *, one of the words of `value`: "text|json"
  OPTION_LIST,   // Strings; may be repeated
  OPTION_ARCHES, // Arches; may be repeated
  OPTION_JOBS,   // const char *, a number that is put into its variable at once
} OptionKind;

typedef struct Option {
  const char *names; // Divided by spaces: "-v --verbose"
  const char *value; // The value's name for --help, or NULL for a flag
  OptionKind kind;
  size_t offset; // Of its field
  const char *variable;
  const char *help; // NULL leaves it out of --help
} Option;

// What a subcommand takes. Its --help is printed from this.
typedef struct Syntax {
  const char *usage; // "cuweld dlink [options] INPUT... -o OUT.o"
  const char *about;
  const Option *options;
  size_t option_count;
  bool takes_command; // Options end at the first other word
  bool is_outermost;  // A subcommand may follow, with a --help of its own
  // Offered each option first. Gives how many words from `at` on are another program's, for `rest`.
  size_t (*count_foreign)(Arena *arena, const Strings *words, size_t at);
} Syntax;

// Reads the CUWELD_* variables.
void options_from_environment(Cli *cli);
// "CUWELD_NAME=value" for each option of `cli` that the environment does not already give so. The
// links under a command are other processes, and get their options this way.
Strings options_to_environment(const Cli *cli);
bool options_is_common(const char *name);
// False after reporting a bad value, of an option or a variable.
bool options_check(Cli *cli);
// Reads common options into `cli` and the subcommand's into `target`; `rest` gets the other words.
// A value follows as the next word or after '='. False after an error, --help or --version, and
// the caller then returns options_status. Unless `is_outermost`, it ends with options_check.
bool options_parse(Cli *cli, const Syntax *syntax, void *target, const Strings *words,
                   Strings *rest);
int options_status(const Cli *cli);
// Reports a mistake on the command line, and returns its exit status.
int usage_error(Cli *cli, const Syntax *syntax, const char *format, ...) PRINTF_LIKE(3);
