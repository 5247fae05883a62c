// Keeps a compile's PTX in its object, for -O and --tuning. nvcc runs as it always does, and the
// hook shows cuweld two of its steps. The line of ptxas tells which PTX is behind each cubin.
// fatbinary writes C source that the host compiler then includes, and the PTX is added to that
// source, so that it lands in the object.
#include "driver/private.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

bool options_keep_ptx(const LinkOptions *options) {
  return options->tuning || (options_optimize(options) && !str_equal(options->strategy, "plain") &&
                             !str_equal(options->strategy, "lto"));
}

static bool is_relocatable(const NvccArguments *arguments) {
  const NvccArgument *rdc = nvcc_find(arguments, "-rdc");
  return rdc ? str_equal(rdc->value, "true") : nvcc_find(arguments, "-dc") != NULL;
}

bool compile_keeps_ptx(const NvccArguments *arguments, const LinkOptions *options) {
  return options_keep_ptx(options) && (is_relocatable(arguments) || options->tuning) &&
         !nvcc_find(arguments, "-G -cubin -fatbin -ptx -cuda -optix-ir -ltoir -E -M -MM -dryrun");
}

// Returns the path of the symbolic link, beside a cubin, that leads to its PTX. That is how the
// cuweld in ptxas's place tells the one in fatbinary's, which removes the link. If the compile
// fails before that, nvcc removes it, with every other file whose name starts as its temporary
// files' do.
static const char *link_beside(Arena *arena, const char *cubin) {
  return str_format(arena, "%s.source", cubin);
}

void note_ptxas(Arena *arena, const Strings *argv) {
  const char *ptx = NULL, *cubin = NULL;
  vec_each(word, argv) {
    if (word_at && str_equal(word[-1], "-o"))
      cubin = *word;
    else if (**word != '-' && str_ends(*word, ".ptx"))
      ptx = *word;
  }
  if (!ptx || !cubin) return;
  unlink(link_beside(arena, cubin));
  (void)!symlink(path_absolute(arena, ptx), link_beside(arena, cubin));
}

// What cuweld reads from a line of fatbinary's.
typedef struct FatbinaryLine {
  Strings options;             // The words that describe the code, and name no file
  Strings ptx, wanted;         // The PTX files that it packs, and those behind its cubins
  const char *source, *fatbin; // Its outputs: the C source, and the fatbin or NULL
} FatbinaryLine;

// Reads the value of one --image3 option, which names a file to pack.
static void read_image(Arena *arena, const char *image, FatbinaryLine *line) {
  const char *file = strstr(image, ",file=");
  if (!file) return;
  file += strlen(",file=");
  if (str_starts(image, "kind=ptx,")) vec_push(arena, &line->ptx, path_real(arena, file));
  const char *ptx = path_real(arena, link_beside(arena, file));
  if (!ptx) return;
  strings_add_once(arena, &line->wanted, ptx);
  unlink(link_beside(arena, file));
}

static FatbinaryLine read_line(Arena *arena, const Strings *argv) {
  FatbinaryLine line = {0};
  vec_each(word, argv) {
    if (str_starts(*word, "--image3="))
      read_image(arena, str_after(*word, "--image3="), &line);
    else if (str_starts(*word, "--embedded-fatbin="))
      line.source = str_after(*word, "--embedded-fatbin=");
    else if (str_starts(*word, "--create="))
      line.fatbin = str_after(*word, "--create=");
    else
      vec_push(arena, &line.options, *word);
  }
  return line;
}

// Makes an --image3 option for the PTX behind each cubin, unless the module holds that PTX anyway
// because the user asked for it.
static bool ptx_images(Context *ctx, const FatbinaryLine *line, Strings *images) {
  Arena *arena = ctx->arena;
  vec_each(path, &line->wanted) {
    Span text;
    if (strings_contain(&line->ptx, *path)) continue;
    if (!file_map(ctx, *path, &text)) return false;
    Lexer lexer = lexer_open(arena, text);
    const char *arch = str_after(lexer_take_header(&lexer).target.items[0], "sm_");
    if (arch)
      vec_push(arena, images, str_format(arena, "--image3=kind=ptx,sm=%s,file=%s", arch, *path));
  }
  return true;
}

// Adds an `asm` statement to the C source, which puts these bytes into the section of kept PTX.
static void add_assembly(Buffer *source, Span bytes) {
  enum { PER_LINE = 8 };
  buffer_add_text(source, "\nasm(\".pushsection " KEPT_PTX_SECTION ", \\\"e\\\"\\n.balign 8");
  Reader reader = reader_at(bytes, 0);
  for (size_t i = 0; reader_left(&reader); i++)
    buffer_format(source, "%s0x%" PRIx64, i % PER_LINE ? "," : "\\n\"\n\".quad ",
                  read_u64(&reader));
  buffer_add_text(source, "\\n.popsection\\n\");\n");
}

// Packs the PTX into a fatbin, and adds that to the C source that the `first` run of fatbinary
// wrote. A second run of fatbinary does the packing, so that the PTX gets the options and the
// compression that nvcc would give it.
static bool add_ptx(Context *ctx, const Command *first, const FatbinaryLine *line,
                    const Strings *images) {
  Arena *arena = ctx->arena;
  const char *packed = temp_path(ctx, "kept.fatbin");
  Command pack = {.env = first->env, .program = first->program};
  strings_extend(arena, &pack.argv, &line->options);
  strings_extend(arena, &pack.argv, images);
  vec_push(arena, &pack.argv, str_format(arena, "--create=%s", packed));
  if (!packed || !commands_run(ctx, &pack, 1)) return false;
  if (!command_succeeded(&pack)) return command_report_failure(ctx, &pack, "the PTX to keep");
  Span module, ptx, text;
  if (!file_map(ctx, line->fatbin, &module) || !file_map(ctx, packed, &ptx) ||
      !file_map(ctx, line->source, &text))
    return false;
  Buffer source = {.arena = arena};
  buffer_add_span(&source, text);
  add_assembly(&source, kept_ptx_write(arena, digest_of(module), ptx));
  return file_write(ctx, line->source, buffer_span(&source));
}

bool run_fatbinary(Context *ctx, Command *command) {
  FatbinaryLine line = read_line(ctx->arena, &command->argv);
  Strings images = {0};
  if (line.source && !ptx_images(ctx, &line, &images)) return false;
  if (images.count && !line.fatbin) {
    if (!(line.fatbin = temp_path(ctx, "module.fatbin"))) return false;
    vec_push(ctx->arena, &command->argv, str_format(ctx->arena, "--create=%s", line.fatbin));
  }
  return command_run_attached(ctx, command) &&
         (!images.count || !command_succeeded(command) || add_ptx(ctx, command, &line, &images));
}
