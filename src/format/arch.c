// Reads and prints GPU architectures, and says which code can serve which GPU.
//
// An architecture is a number such as 86, whose last digit is the minor version and whose other
// digits are the generation. Machine code runs on its own chip and on later chips of the same
// generation. PTX and LTO-IR can be compiled for any later chip. A suffix trades that range for
// more instructions: code for sm_90a runs on that chip alone, and code for sm_100f on its family.
#include "format/private.h"

#include <ctype.h>
#include <strings.h>

static const char *skip_prefix(const char *text) {
  static const char *const prefixes[] = {"sm_", "compute_", "lto_", "sm"};
  for (size_t i = 0; i < countof(prefixes); i++) {
    size_t length = span_of_text(prefixes[i]).size;
    if (strncasecmp(text, prefixes[i], length) == 0) return text + length;
  }
  return text;
}

bool arch_parse(const char *text, Arch *arch) {
  *arch = (Arch){0};
  const char *at = skip_prefix(text);
  for (; isdigit((unsigned char)*at) && arch->number < 1000; at++) {
    arch->number = 10 * arch->number + (unsigned)(*at - '0');
    if (at[1] == '.' && isdigit((unsigned char)at[2]) && !isdigit((unsigned char)at[3])) at++;
  }
  int suffix = tolower((unsigned char)*at);
  if (suffix == 'a' || suffix == 'f') {
    arch->suffix = (char)suffix;
    at++;
  }
  return arch->number >= 20 && arch->number < 1000 &&
         (!*at || str_equal(at, "-real") || str_equal(at, "-virtual"));
}

const char *arches_parse(Arena *arena, const char *text, Arches *arches) {
  Strings words = str_split(arena, text, ",; \t");
  vec_each(word, &words) {
    Arch arch;
    if (!arch_parse(*word, &arch)) return *word;
    arches_add(arena, arches, arch);
  }
  return words.count ? NULL : text;
}

const char *arch_name(Arena *arena, const char *prefix, Arch arch) {
  return str_format(arena, "%s%u%.1s", prefix, arch.number, &arch.suffix);
}

const char *arches_text(Arena *arena, const Arches *arches) {
  Strings names = {0};
  vec_each(arch, arches) vec_push(arena, &names, arch_name(arena, "sm_", *arch));
  return strings_join(arena, &names, ", ");
}

bool arch_equal(Arch a, Arch b) { return a.number == b.number && a.suffix == b.suffix; }

bool arches_contain(const Arches *arches, Arch arch) {
  vec_each(known, arches) {
    if (arch_equal(*known, arch)) return true;
  }
  return false;
}

static int compare_arches(const void *left, const void *right) {
  const Arch *a = left, *b = right;
  return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
                                : a->suffix - b->suffix;
}

void arches_add(Arena *arena, Arches *arches, Arch arch) {
  if (arches_contain(arches, arch)) return;
  vec_push(arena, arches, arch);
  vec_sort(arches, compare_arches);
}

// Returns true for Tegra's chips, which share machine code with no other.
static bool stands_alone(unsigned number) {
  return number == 53 || number == 62 || number == 72 || number == 87 || number == 88 ||
         number == 101;
}

static bool is_earlier_in_generation(Arch code, unsigned gpu) {
  return code.suffix != 'a' && code.number / 10 == gpu / 10 && code.number < gpu;
}

unsigned arch_later_number(unsigned number) { return number == 101 ? 110 : number; }

bool arch_cubin_runs_on(Arch code, unsigned gpu) {
  return code.number == gpu ||
         (is_earlier_in_generation(code, gpu) && !stands_alone(code.number) && !stands_alone(gpu));
}

bool arch_cubin_may_link_for(Arch code, unsigned gpu) {
  return code.number == gpu || arch_later_number(code.number) == gpu ||
         (is_earlier_in_generation(code, gpu) && arch_later_number(code.number) == code.number &&
          arch_later_number(gpu) == gpu);
}

bool arch_source_runs_on(Arch code, unsigned gpu) {
  if (!code.suffix) return code.number <= gpu;
  return arch_cubin_runs_on(code, gpu) || arch_later_number(code.number) == gpu;
}

bool arch_narrow(Arch *arch) {
  enum { FIRST_WITH_SUFFIX = 90, FIRST_FAMILY = 100 };
  if (arch->number < FIRST_WITH_SUFFIX || arch->suffix == 'a') return false;
  arch->suffix = arch->suffix || arch->number < FIRST_FAMILY ? 'a' : 'f';
  return true;
}

bool arch_suffix_allows(Arch target, Arch code) {
  return !code.suffix || target.suffix == 'a' || target.suffix == code.suffix;
}
