// `cuweld dlink`, which takes the words of an `nvcc -dlink` line.
#include "cli/explain.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/subcommands.h"

#include "base/file.h"
#include "base/path.h"
#include "format/words.h"
#include "link/link.h"

#include <stdlib.h>
#include <string.h>

typedef struct DlinkOptions {
  const char *output;
  Strings arch, code, gencode, folders, libraries, ignored;
  bool lto, ignored_flag;
} DlinkOptions;

#define FIELD(name) offsetof(DlinkOptions, name)

static const Option options[] = {
    {"-o --output-file", "FILE", OPTION_TEXT, FIELD(output), NULL, "the object to write"},
    {"-L --library-path", "DIR", OPTION_LIST, FIELD(folders), NULL, "where to look for -l"},
    {"-l --library", "NAME", OPTION_LIST, FIELD(libraries), NULL,
     "an archive; the toolkit's need no -L"},
    {"-arch --gpu-architecture", "ARCH", OPTION_LIST, FIELD(arch), NULL, "as for nvcc"},
    {"-code --gpu-code", "LIST", OPTION_LIST, FIELD(code), NULL, "as for nvcc"},
    {"-gencode --generate-code", "SPEC", OPTION_LIST, FIELD(gencode), NULL, "as for nvcc"},
    {"-dlto --dlink-time-opt -lto", NULL, OPTION_FLAG, FIELD(lto), NULL,
     "use LTO-IR wherever a module has it"},
    // These are for the compilers that nvcc runs in a device link, and cuweld runs none.
    {"-ccbin --compiler-bindir -Xcompiler --compiler-options -std --std -I --include-path -include "
     "--pre-include -isystem --system-include -D --define-macro -U --undefine-macro -Xlinker "
     "--linker-options -Xptxas --ptxas-options -Xfatbin -Xcudafe -maxrregcount --maxrregcount "
     "-cudart "
     "--cudart -cudadevrt --cudadevrt -rdc --relocatable-device-code -t --threads -default-stream "
     "--default-stream -diag-suppress --diag-suppress -Werror --Werror --machine --optimize -fmad "
     "--fmad",
     "VALUE", OPTION_LIST, FIELD(ignored), NULL, NULL},
    {"-dlink --device-link -shared --shared -m64 -g --debug -G --device-debug -lineinfo "
     "--generate-line-info -w -O0 -O1 -O2 -O3 -use_fast_math --use_fast_math -fPIC -Wall -Wextra "
     "-pthread "
     "-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler "
     "-Wno-deprecated-gpu-targets "
     "--expt-relaxed-constexpr -expt-relaxed-constexpr --extended-lambda -extended-lambda "
     "--expt-extended-lambda -expt-extended-lambda -allow-unsupported-compiler "
     "--allow-unsupported-compiler",
     NULL, OPTION_FLAG, FIELD(ignored_flag), NULL, NULL},
};

// A one-letter option with its value joined to it.
static bool is_joined(const char *word) { return strchr("lLIDU", word[1]) != NULL; }

static const Syntax syntax = {"cuweld dlink [options] INPUT... -o OUT.o",
                              "Does the device link alone, and writes the one object that a plain "
                              "host link needs besides the\n"
                              "inputs and CUDA's libraries. nvcc's options for its compilers, such "
                              "as -ccbin, -Xcompiler, -std,\n"
                              "-I and -include, are accepted and have no effect.",
                              options, countof(options), .is_operand = is_joined};

// compute_90 asks for PTX alone, which every image has from its modules, and `native` and `all` for
// what the compilations were given too.
static bool add_arches(Context *ctx, const char *list, const char *option, Arches *arches) {
  Strings names = str_split(ctx->arena, list, ",[]\"\\ ");
  vec_each(name, &names) {
    Arch arch;
    if (str_equal(*name, "native") || str_starts(*name, "all")) continue;
    if (!arch_parse(*name, &arch))
      return fail(ctx, "usage", "%s: `%s` is not an architecture such as sm_90", option, *name);
    if (!str_starts(*name, "compute_")) arches_add(ctx->arena, arches, arch);
  }
  return true;
}

static bool read_arches(Context *ctx, const DlinkOptions *given, LinkOptions *link) {
  Arches arches = {0};
  bool ok = true;
  vec_each(list, given->code.count ? &given->code : &given->arch)
    ok = ok && add_arches(ctx, *list, "-arch", &arches);
  vec_each(spec, &given->gencode) {
    const char *code = strstr(*spec, "code=");
    if (!code) return fail(ctx, "usage", "-gencode: `%s` has no code=", *spec);
    Strings parts = str_split(ctx->arena, code + strlen("code="), "=");
    const char *list = parts.count ? parts.items[0] : "";
    if (str_ends(list, ",arch"))
      list = str_of_span(ctx->arena, span_of(list, strlen(list) - strlen(",arch")));
    ok = ok && add_arches(ctx, list, "-gencode", &arches);
  }
  if (arches.count) link->arches = arches;
  return ok;
}

static void add_each(Arena *arena, Strings *words, const char *option, const char *list) {
  // nvcc reads commas as a list, but a folder's name may hold one.
  Strings values = str_split(arena, list, path_is_folder(list) ? "" : ",");
  vec_each(value, &values) vec_push(arena, words, str_format(arena, "%s%s", option, *value));
}

static Strings linker_words(Arena *arena, const DlinkOptions *given, const Strings *operands) {
  Strings words = {0};
  strings_add(arena, &words, "-o", given->output);
  vec_each(folder, &given->folders) add_each(arena, &words, "-L", *folder);
  vec_each(word, operands) {
    if (str_starts(*word, "-l") || str_starts(*word, "-L"))
      add_each(arena, &words, (*word)[1] == 'l' ? "-l" : "-L", *word + 2);
    else if ((*word)[0] != '-')
      vec_push(arena, &words, *word);
  }
  vec_each(name, &given->libraries) add_each(arena, &words, "-l", *name);
  Strings more = str_split(arena, env_value("LIBRARY_PATH"), ":");
  vec_each(folder, &more) strings_add(arena, &words, "-L", *folder);
  return words;
}

// A *.o glob picks up the last run's output, which is then passed over. Any other input would be
// lost.
static bool check_output(const Link *link) {
  vec_each(each, &link->selection.objects) {
    const HostObject *object = *each;
    bool empty = !object->symbols.count && !object->device.modules.count;
    if (path_same_file(object->input->file->path, link->line.output) &&
        (object->is_member || !(empty || object_is_only_device_link(object))))
      return fail(link->ctx, "usage", "the output %s is also an input", link->line.output);
  }
  return true;
}

int run_dlink(Cli *cli, const Strings *words) {
  Context *ctx = cli->ctx;
  DlinkOptions given = {0};
  Strings expanded, operands;
  if (!words_expand(ctx, words, &expanded)) return EXIT_FAILURE;
  if (!options_parse(cli, &syntax, &given, &expanded, &operands)) return options_status(cli);
  if (!given.output) return usage_error(cli, &syntax, "no output: name one with -o");
  if (!operands.count && !given.libraries.count) return usage_error(cli, &syntax, "no inputs");
  if (!read_arches(ctx, &given, &cli->link)) return EXIT_USAGE;
  cli->link.lto |= given.lto;
  Strings line = linker_words(ctx->arena, &given, &operands);
  Link link;
  Span object;
  progress_phase("device link");
  bool ok = link_alone(ctx, &cli->link, &line, &link, &object) && check_output(&link);
  progress_phase(NULL);
  if (is_explaining()) return explain_link(cli, &link, ok, NULL);
  ok = ok && !context_interrupted(ctx) && file_write(ctx, given.output, object);
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
