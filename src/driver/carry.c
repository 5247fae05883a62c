// Decides which of a compiler's remaining options are *carried*: given to nvcc for the .cu files
// too. flags.c handles the common options, and passes on the rest.
//
// A .cu file must see the same macros and types as the .cpp file beside it. But nvcc's host
// compiler need not be the line's compiler, and no list of either one's options would stay
// complete. So the compilers are asked, by having them preprocess an empty file under each option.
#include "driver/private.h"

#include <string.h>

bool is_for_compiler_alone(const char *name) {
  return !*name ||
         str_listed(
             name,
             "-o -x -c -S -E -fsyntax-only -M -MM -MD -MMD -MF -MT -MQ -MP -L -l -Wl,* -Xlinker "
             "-static* -shared-* -rdynamic -s -pie -no-pie -fuse-ld=* -flto* -ffat-lto-objects "
             "-Wall -Wextra -Werror -J -cpp -pipe -v");
}

// Tells whether an option is of a kind that may be carried. That leaves out most options that write
// or read files of their own, and those that turn on features of C++ which nvcc's front end lacks.
static bool may_be_carried(const char *name) {
  return str_listed(name, "-m* -f* -i* -A* -undef -nostdinc* --sysroot* -stdlib=* --target=* "
                          "-target --param* -Wa,* -Xassembler -pg -gsplit-dwarf") &&
         !str_listed(name, "-fprofile* -ftest-coverage -fauto-profile* -fdump* -fopt-info* "
                           "-fcallgraph-info* -fplugin* -ftime-* "
                           "-fsave-* -fdiagnostics* -fcolor-* -include-pch -fpreprocessed "
                           "-fdirectives-only -foffload* -fopenacc* -fopenmp-targets* "
                           "-fmodule* -fconcepts* -fcoroutines* -fchar8_t -fgnu-tm -module*");
}

// Returns the macros that the compiler defines under these words, as sorted lines. Returns none if
// it refuses the words.
static Strings macros_under(Driver *driver, const char *compiler, const char *warnings,
                            const Strings *words) {
  Arena *arena = driver->ctx->arena;
  Strings argv = {0};
  strings_add(arena, &argv, compiler, warnings);
  strings_extend(arena, &argv, words);
  strings_add(arena, &argv, "-E", "-dM", "-x", "c++", "/dev/null");
  Strings lines = str_split(arena, remembered_output(driver, cache_key("macros 1"), &argv), "\n");
  strings_sort(&lines);
  return lines;
}

// Tells whether nvcc's host compiler takes these words in silence. GCC only warns of an option that
// is for another language, and even -Werror may let that pass, so any other output counts as a no.
static bool host_takes(Driver *driver, const char *host, const Strings *words) {
  Strings lines = macros_under(driver, host, "-Werror", words);
  vec_each(line, &lines) {
    if (!str_starts(*line, "#define ")) return false;
  }
  return lines.count;
}

static const char *version_of(Driver *driver, const char *compiler) {
  Strings macros = macros_under(driver, compiler, "-w", &(Strings){0});
  vec_each(macro, &macros) {
    if (str_starts(*macro, "#define __VERSION__ ")) return *macro;
  }
  return NULL;
}

// Tells whether an option should be offered to nvcc's host compiler. The options for coverage are
// offered only if the two compilers are of one release: the code that counts calls a library of its
// own compiler's, and it is the line's compiler that links that library.
static bool is_candidate(Driver *driver, const CarryRequest *request, const char *name) {
  if (!str_listed(name, "--coverage -coverage -ftest-coverage -fprofile-arcs -fprofile-abs-path "
                        "-fprofile-update=*"))
    return may_be_carried(name);
  const char *version = request->compiler ? version_of(driver, request->compiler) : NULL;
  return version && str_equal(version, version_of(driver, request->host));
}

// Handles an option that the line's compiler refuses. Reports an error and returns false, with the
// option's right place if it is nvcc's or cuweld's. Any other option is left for the compiler to
// complain of, if the compiler is going to run.
static bool report_misplaced(Driver *driver, const CarryRequest *request,
                             const GccArgument *argument) {
  Context *ctx = driver->ctx;
  const char *word = argument->words.items[0];
  const char *name = str_of_span(ctx->arena, span_of(word, strcspn(word, "=")));
  bool is_ours = driver->options.is_own_option(name), is_nvccs = nvcc_option(name);
  if (!is_ours && !is_nvccs && request->compiler_runs) return true;
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "usage", "%s has no option %s", request->compiler, word);
  if (is_nvccs)
    report_fix(ctx, error, "it is nvcc's: write -Xnvcc in front of it%s",
               is_ours ? "" : ", and of any value that follows");
  else if (is_ours)
    report_fix(ctx, error, "it is cuweld's: put %s before %s", name, request->compiler);
  return false;
}

static void warn_of_difference(Context *ctx, const char *words, const char *what) {
  report_fix(ctx, report(ctx, SEVERITY_WARNING, "option-not-carried", "%s %s", words, what),
             "share no type or macro that depends on it, or leave it out");
}

// Examines an option that is not carried, and warns if it changes the macros of the line's
// compiler. Returns false if the option is an error. A compiler that cannot preprocess C++ cannot
// be asked, but it shares no header with the .cu files either.
static bool check_uncarried(Driver *driver, const CarryRequest *request,
                            const GccArgument *argument) {
  Strings usual = request->compiler ? macros_under(driver, request->compiler, "-w", &(Strings){0})
                                    : (Strings){0};
  if (!usual.count) return true;
  Strings macros = macros_under(driver, request->compiler, "-w", &argument->words);
  if (!macros.count) return report_misplaced(driver, request, argument);
  if (!strings_equal(&macros, &usual) && !str_listed(argument->name, "-std=* --std=* -W*"))
    warn_of_difference(
        driver->ctx, command_text(driver->ctx->arena, &argument->words),
        "changes the compiler's macros, but cannot be given to nvcc for the .cu files");
  return true;
}

// Returns the options that make nvcc's front end lay out types as the host options in `host` do,
// since nvcc does not tell its front end of those. Warns of each that has no counterpart.
static Strings front_end_options(Context *ctx, const Strings *host) {
  const char *enums = NULL, *chars = NULL;
  vec_each(each, host) {
    const char *word = *each;
    if (str_listed(word, "-fshort-enums -fno-short-enums"))
      enums = str_starts(word, "-fno-") ? NULL : "--short_enums";
    if (str_listed(word, "-funsigned-char -fno-signed-char")) chars = "--unsigned_chars";
    if (str_listed(word, "-fsigned-char -fno-unsigned-char")) chars = "--signed_chars";
    if (str_listed(
            word,
            "-fpack-struct* -fshort-wchar -mms-bitfields -funsigned-bitfields -mlong-double-64"))
      warn_of_difference(ctx, word,
                         "changes types in the host code of the .cu files, but nvcc cannot do the "
                         "same in device code");
  }
  Strings options = {0};
  if (enums) vec_push(ctx->arena, &options, enums);
  if (chars) vec_push(ctx->arena, &options, chars);
  return options;
}

bool carry_options(Driver *driver, const CarryRequest *request, CarriedOptions *carried) {
  Arena *arena = driver->ctx->arena;
  Strings candidates = {0};
  vec_each(argument, &request->arguments) {
    if (is_candidate(driver, request, argument->name))
      strings_extend(arena, &candidates, &argument->words);
  }
  bool takes_all = !candidates.count || host_takes(driver, request->host, &candidates), ok = true;
  *carried = (CarriedOptions){0};
  vec_each(argument, &request->arguments) {
    if (is_candidate(driver, request, argument->name) &&
        (takes_all || host_takes(driver, request->host, &argument->words)))
      strings_extend(arena, &carried->host, &argument->words);
    else
      ok &= check_uncarried(driver, request, argument);
  }
  carried->front_end = front_end_options(driver->ctx, &carried->host);
  return ok;
}
