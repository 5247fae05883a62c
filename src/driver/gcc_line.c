// A line of GCC's options, divided into arguments.
#include "driver/private.h"

// Options whose value is the next word. The first may also have it joined.
static const char *const joinable[] = {"-I",       "-D",      "-U",         "-o",      "-x",
                                       "-L",       "-l",      "-MF",        "-MT",     "-MQ",
                                       "-isystem", "-iquote", "-idirafter", "-include"};
static const char separate[] =
    "-A -B -J -T -e -u -z -MJ -Xlinker -Xassembler -Xpreprocessor -Xclang -Xflang -mllvm -target "
    "-imacros -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib -include-pch --sysroot "
    "--param -specs -wrapper -aux-info -dumpbase -dumpbase-ext -dumpdir -rpath -soname -module "
    "-module-dir -fp-model -diag-disable -align -assume -check -warn -convert -stand -names";

// Intel's -xHost names a processor, and its Fortran options such as -warn may have no value.
static const char languages[] =
    "none cu cuda hip c c-header c++* cpp-output objective-c* assembler* f77* f95* ir";

// GCC's second names for options, which take their value after '=' or as the next word.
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

static bool read_long_name(const Strings *words, size_t at, Argument *argument) {
  for (size_t i = 0; i < countof(long_names); i++) {
    const char *rest = str_after(words->items[at], long_names[i].name);
    if (!rest || (*rest ? *rest != '=' : at + 1 == words->count)) continue;
    argument->name = long_names[i].usual;
    argument->value = *rest ? rest + 1 : words->items[at + argument->words.count++];
    return true;
  }
  return false;
}

static Argument read_argument(const Strings *words, size_t at) {
  const char *word = words->items[at];
  Argument argument = {word, NULL, {words->items + at, 1, 0}};
  if (word[0] != '-' || !word[1]) return (Argument){NULL, word, argument.words};
  if (read_long_name(words, at, &argument)) return argument;
  if (str_starts(word, "-x") && word[2] && !str_listed(word + 2, languages)) return argument;
  bool takes_next = str_listed(word, separate);
  if (takes_next && at + 1 < words->count && str_ends(words->items[at + 1], ".cu")) return argument;
  for (size_t i = 0; !takes_next && i < countof(joinable); i++) {
    const char *value = str_after(word, joinable[i]);
    if (value && *value) return (Argument){joinable[i], value, argument.words};
    takes_next = value != NULL;
  }
  if (!takes_next) return argument;
  // With its value missing, the option is left for the compiler to complain of.
  if (at + 1 == words->count) return (Argument){"", NULL, argument.words};
  argument.value = words->items[at + 1];
  argument.words.count = 2;
  return argument;
}

Arguments gcc_arguments(Arena *arena, const Strings *words) {
  Arguments arguments = {0};
  for (size_t at = 0; at < words->count; at += vec_last(&arguments)->words.count)
    vec_push(arena, &arguments, read_argument(words, at));
  return arguments;
}
