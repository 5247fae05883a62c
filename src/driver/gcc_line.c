// Divides a line of GCC's options into arguments, so that an option's value is never taken for an
// input. It also knows the options with values that clang's and Intel's compilers add.
#include "driver/private.h"

// Options whose value is the next word. Those in `joinable` may also have it in the same word.
static const char *const joinable[] = {"-I",       "-D",      "-U",         "-o",      "-x",
                                       "-L",       "-l",      "-MF",        "-MT",     "-MQ",
                                       "-isystem", "-iquote", "-idirafter", "-include"};
static const char separate[] =
    "-A -B -J -T -e -u -z -MJ -Xlinker -Xassembler -Xpreprocessor -Xclang -Xflang -mllvm -target "
    "-imacros -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib -include-pch --sysroot "
    "--param -specs -wrapper -aux-info -dumpbase -dumpbase-ext -dumpdir -rpath -soname -module "
    "-module-dir -fp-model -diag-disable -align -assume -check -warn -convert -stand -names";

// The languages that may follow -x in the same word. Any other such word is an option of its own,
// as Intel's -xHost is.
static const char languages[] =
    "none cu cuda hip c c-header c++* cpp-output objective-c* assembler* f77* f95* ir";

// GCC's long names for options. They take their value after '=' or as the next word.
static const struct {
  const char *name, *usual;
} long_names[] = {{"--define-macro", "-D"},
                  {"--undefine-macro", "-U"},
                  {"--include", "-include"},
                  {"--imacros", "-imacros"},
                  {"--include-directory", "-I"},
                  {"--include-directory-after", "-idirafter"},
                  {"--output", "-o"},
                  {"--language", "-x"}};

static bool read_long_name(const Strings *words, size_t at, GccArgument *argument) {
  for (size_t i = 0; i < countof(long_names); i++) {
    const char *rest = str_after(words->items[at], long_names[i].name);
    if (!rest || (*rest ? *rest != '=' : at + 1 == words->count)) continue;
    argument->name = long_names[i].usual;
    argument->value = *rest ? rest + 1 : words->items[at + argument->words.count++];
    return true;
  }
  return false;
}

static GccArgument read_argument(const Strings *words, size_t at) {
  const char *word = words->items[at];
  GccArgument argument = {word, NULL, {words->items + at, 1, 0}};
  if (word[0] != '-' || !word[1]) return (GccArgument){NULL, word, argument.words};
  if (read_long_name(words, at, &argument)) return argument;
  if (str_starts(word, "-x") && word[2] && !str_listed(word + 2, languages)) return argument;
  bool takes_next = str_listed(word, separate);
  // Some of Intel's Fortran options, such as -warn, may have no value, so a .cu file is never one.
  if (takes_next && at + 1 < words->count && str_ends(words->items[at + 1], ".cu")) return argument;
  for (size_t i = 0; !takes_next && i < countof(joinable); i++) {
    const char *value = str_after(word, joinable[i]);
    if (value && *value) return (GccArgument){joinable[i], value, argument.words};
    takes_next = value != NULL;
  }
  if (!takes_next) return argument;
  // With its value missing, the option is left for the compiler to complain of.
  if (at + 1 == words->count) return (GccArgument){"", NULL, argument.words};
  argument.value = words->items[at + 1];
  argument.words.count = 2;
  return argument;
}

GccArguments gcc_arguments(Arena *arena, const Strings *words) {
  GccArguments arguments = {0};
  for (size_t at = 0; at < words->count; at += vec_last(&arguments)->words.count)
    vec_push(arena, &arguments, read_argument(words, at));
  return arguments;
}
