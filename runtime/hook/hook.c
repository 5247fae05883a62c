// The hook is a library that `cuweld COMMAND` has every program under COMMAND load, through
// LD_PRELOAD. If the program is a linker or nvcc, the hook makes the process cuweld, which runs
// that program in its turn. So a build finds its tools exactly as it does without cuweld.
//
// It is loaded into programs of any kind, so it uses no libc and keeps no state.
#include "hook.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

enum { LONGEST_PATH = 4096, CURRENT_FOLDER = -100 };

static long call(long number, long a, const void *b, const void *c, long d) {
#if defined(__x86_64__)
  register long fourth __asm__("r10") = d;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(fourth)
                   : "rcx", "r11", "memory");
  return number;
#else
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x3 __asm__("x3") = d;
  register const void *x1 __asm__("x1") = b, *x2 __asm__("x2") = c;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
#endif
}

// What follows `prefix`, or NULL.
static const char *after(const char *text, const char *prefix) {
  while (*prefix)
    if (*text++ != *prefix++) return NULL;
  return text;
}

static const char *base_of(const char *path) {
  for (const char *at = path; *at; at++)
    if (*at == '/') path = at + 1;
  return path;
}

// A target may stand before the name and a version after it: aarch64-linux-gnu-ld, ld.lld-19.
static bool is_named(const char *path, const char *name) {
  const char *base = base_of(path);
  for (const char *at = base; *at; at++) {
    const char *rest = at == base || at[-1] == '-' ? after(at, name) : NULL;
    if (rest && (!*rest || (rest[0] == '-' && rest[1] >= '0' && rest[1] <= '9'))) return true;
  }
  return false;
}

static bool is_linker(const char *path) {
  static const char names[][8] = {"ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold", "lld", "mold"};
  for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
    if (is_named(path, names[i])) return true;
  return false;
}

// `mold -run make` links nothing itself, and nor does the dynamic linker when it starts a program.
static bool links(const char *program, char **argv) {
  if (after(base_of(program), "ld-") || (argv[1] && after(argv[1], "-run"))) return false;
  return is_linker(program) || is_linker(argv[0]);
}

static bool equal(const char *a, const char *b) {
  const char *rest = a ? after(a, b) : NULL;
  return rest && !*rest;
}

// `start` is a variable's name and an equals sign.
static const char *value_of(char **env, const char *start) {
  const char *value = NULL;
  for (char **entry = env; entry && *entry && !value; entry++) value = after(*entry, start);
  return value;
}

// The cuweld that wants to see this program, or NULL.
static const char *cuweld_for(const char *program, char **argv, char **env) {
  const char *name = base_of(program);
  if (equal(value_of(env, HOOK_SEEN_VARIABLE "="), program)) return NULL;
  if (equal(name, "nvcc") || equal(name, "ccache")) return value_of(env, HOOK_NVCC_VARIABLE "=");
  if (equal(name, "nvlink")) return value_of(env, HOOK_NVLINK_VARIABLE "=");
  if (equal(name, "ptxas") || equal(name, "fatbinary"))
    return value_of(env, HOOK_TOOLS_VARIABLE "=");
  bool is_wanted = links(program, argv) || is_named(program, "clang-linker-wrapper");
  return is_wanted ? value_of(env, HOOK_VARIABLE "=") : NULL;
}

// glibc gives a constructor the arguments of main.
__attribute__((constructor)) static void start(int argc, char **argv, char **env) {
  char program[LONGEST_PATH];
  long size =
      argc > 0 ? call(SYS_readlinkat, CURRENT_FOLDER, "/proc/self/exe", program, sizeof program - 1)
               : 0;
  if (size <= 0) return;
  program[size] = 0;
  const char *cuweld = cuweld_for(program, argv, env);
  if (!cuweld) return;
  const char *words[argc + 3];
  words[0] = HOOK_NAME;
  words[1] = program;
  for (int i = 0; i <= argc; i++) words[i + 2] = argv[i];
  call(SYS_execve, (long)cuweld, words, env, 0);
}

// AddressSanitizer refuses to start if any library is loaded ahead of it. A program's own function
// of this name, and ASAN_OPTIONS, both take precedence.
// NOLINTNEXTLINE(bugprone-reserved-identifier): its name for the function
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
  return HOOK_ASAN_OPTION;
}
