// Reads the line that nvcc gives nvlink. That line starts with the words of -Xnvlink, and has
// nvcc's inputs after -cpu-arch. A long line comes in an options file.
#include "options/private.h"

// nvlink's options whose value may be the next word. Those that nvcc has too are in nvcc's table.
static const char with_value[] =
    "-Xnvvm --Xnvvm --Xptxas --arch -cpu-arch --cpu-arch -ghls --gen-host-linker-script "
    "-kernels-used --kernels-used -variables-used --variables-used --register-link-binaries "
    "--host-ccbin -nvvmpath --nvvmpath";

bool nvlink_line_read(Context *ctx, const Strings *words, NvlinkLine *line) {
  Arena *arena = ctx->arena;
  Strings all;
  *line = (NvlinkLine){0};
  if (!nvcc_files_expand(ctx, words, &all)) return false;
  for (size_t at = 0, count = 1; at < all.count; at += count) {
    const char *word = all.items[at];
    if (str_listed(word, "-Werror --warning-as-error")) {
      line->warnings_fail = true;
      count = 1;
      continue;
    }
    NvccArgument argument = nvcc_argument(arena, &all, at);
    count = str_listed(word, with_value) && at + 1 < all.count ? 2 : argument.words.count;
    if (str_starts(word, "-cpu-arch=")) line->nvccs_files.count = 0;
    if (str_starts(word, "--arch=")) arch_parse(str_after(word, "--arch="), &line->arch);
    line->has_siblings |= str_equal(word, "-report-arch");
    if (!argument.name) vec_push(arena, &line->nvccs_files, word);
    nvcc_add_input(arena, &argument, &line->inputs);
    if (nvcc_is(&argument, "-o"))
      line->output = argument.value;
    else
      strings_add_array(arena, &line->lenient, all.items + at, count);
  }
  return true;
}
