// The hook is a library that `cuweld COMMAND` has every program under COMMAND load, through
// LD_PRELOAD. If the program is one that cuweld wants to see, such as a linker or nvcc, the hook
// *stops* it before its `main`: it executes cuweld in the same process, and cuweld runs that
// program in its turn. So a build finds its tools exactly as it does without cuweld.
//
// The hook is loaded into programs of any kind, so it uses no libc and keeps no state.
#include "hook.h"

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

enum { LONGEST_PATH = 4096, CURRENT_FOLDER = -100 };

// Makes a system call with up to four arguments.
static long system_call(long number, long a, const void *b, const void *c, long d) {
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

// Returns what follows `prefix` in the text, or NULL if the text does not start with it.
static const char *after_prefix(const char *text, const char *prefix) {
  while (*prefix)
    if (*text++ != *prefix++) return NULL;
  return text;
}

static const char *base_of(const char *path) {
  for (const char *at = path; *at; at++)
    if (*at == '/') path = at + 1;
  return path;
}

static bool equal(const char *a, const char *b) {
  const char *rest = a ? after_prefix(a, b) : NULL;
  return rest && !*rest;
}

// Returns where `wanted` first starts between `at` and `end`, or NULL. With an `end` of NULL, the
// whole string is searched.
static const char *find(const char *at, const char *end, const char *wanted) {
  for (; at != end && *at; at++)
    if (after_prefix(at, wanted)) return at;
  return NULL;
}

// Returns where a tool's name stands in the file name `base`, or NULL. A target may come before the
// name and a version after it, as in aarch64-linux-gnu-ld and ld.lld-19.
static const char *find_name(const char *base, const char *name) {
  for (const char *at = base; *at; at++) {
    const char *rest = at == base || at[-1] == '-' ? after_prefix(at, name) : NULL;
    if (rest && (!*rest || (rest[0] == '-' && rest[1] >= '0' && rest[1] <= '9'))) return at;
  }
  return NULL;
}

// Tells whether the line has a linker's -m EMULATION, which every compiler driver gives its linker.
static bool names_emulation(char **argv) {
  for (char **word = argv + 1; *word; word++) {
    const char *value = equal(*word, "-m") ? word[1] : after_prefix(*word, "-m");
    if (equal(value, "elf_x86_64") || equal(value, "aarch64linux")) return true;
  }
  return false;
}

// Tells whether the program's name is a linker's. Any program's name may end in -ld or -mold, so
// such a name counts only if it starts with a Linux target, or if the line names an emulation.
static bool is_linker(const char *path, char **argv) {
  static const char names[][8] = {"ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold", "lld", "mold"};
  const char *base = base_of(path);
  for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
    const char *name = find_name(base, names[i]);
    if (name && (name == base || after_prefix(name, "ld.") || find(base, name, "-linux-") ||
                 equal(base, "rust-lld") || names_emulation(argv)))
      return true;
  }
  return false;
}

// Tells whether the program is about to link. `mold -run make` links nothing itself, and nor does
// the dynamic linker, ld-linux*.so, when it is run to start a program.
static bool links(const char *program, char **argv) {
  if (after_prefix(base_of(program), "ld-") || (argv[1] && after_prefix(argv[1], "-run")))
    return false;
  return is_linker(program, argv) || is_linker(argv[0], argv);
}

// Tells whether this is GCC's collect2 with an option that makes it print the path of its linker.
// src/cli/collect2.c says why cuweld wants to see that.
static bool shows_linker(const char *name, char **argv) {
  for (char **word = argv + 1; equal(name, "collect2") && *word; word++)
    if (equal(*word, "-v") || equal(*word, "--version") || equal(*word, "-debug")) return true;
  return false;
}

// Returns a variable's value, or NULL. `start` is its name and an equals sign.
static const char *value_of(char **env, const char *start) {
  const char *value = NULL;
  for (char **entry = env; entry && *entry && !value; entry++) value = after_prefix(*entry, start);
  return value;
}

// Returns the path of the cuweld that wants to see this program, or NULL if none does.
static const char *cuweld_for(const char *program, char **argv, char **env) {
  const char *name = base_of(program);
  if (equal(value_of(env, HOOK_SEEN_VARIABLE "="), program)) return NULL;
  if (equal(name, "nvcc") || equal(name, "ccache")) return value_of(env, HOOK_NVCC_VARIABLE "=");
  if (equal(name, "nvlink")) return value_of(env, HOOK_NVLINK_VARIABLE "=");
  if (equal(name, "ptxas") || equal(name, "fatbinary"))
    return value_of(env, HOOK_TOOLS_VARIABLE "=");
  bool is_wanted =
      links(program, argv) || find_name(name, "clang-linker-wrapper") || shows_linker(name, argv);
  return is_wanted ? value_of(env, HOOK_VARIABLE "=") : NULL;
}

// Returns the base name that was given to execve, from the auxiliary vector that follows the
// environment on the stack. Unlike /proc/self/exe, that names a script and not its interpreter, and
// a symbolic link and not its target.
static const char *started_name(char **env) {
  while (*env) env++;
  while (!*env) env++; // The dynamic linker may have taken variables out
  for (const Elf64_auxv_t *entry = (const Elf64_auxv_t *)env; entry->a_type; entry++)
    if (entry->a_type == AT_EXECFN)
      return base_of((const char *)entry->a_un.a_val); // NOLINT(performance-no-int-to-ptr)
  return "";
}

// Tells whether the options of `unshare` ask for a new root or for mounts of its own. Without those
// it hides no file.
static bool unshares_files(char **argv) {
  for (char **word = argv + 1; *word; word++) {
    bool is_short = (*word)[0] == '-' && (*word)[1] != '-';
    if (is_short ? find(*word, NULL, "m") || find(*word, NULL, "R")
                 : after_prefix(*word, "--mo") || after_prefix(*word, "--ro"))
      return true;
  }
  return false;
}

// Tells whether the hook must not be passed on to what this program starts. ldd would list the hook
// as a library that a program needs, and packagers would then ship it. The others enter a sandbox
// or change the user, after which the hook's file may be unreadable, and the dynamic linker would
// complain of that.
static bool is_no_place_for_hook(const char *name, char **argv) {
  static const char names[][16] = {"ldd",      "bwrap",     "chroot",      "fakechroot",
                                   "firejail", "minijail0", "nsenter",     "nsjail",
                                   "proot",    "runuser",   "setpriv",     "su",
                                   "schroot",  "apptainer", "singularity", "systemd-nspawn"};
  for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
    if (equal(name, names[i])) return true;
  return equal(name, "unshare") && unshares_files(argv);
}

// Takes the characters from `start` to `end` out of their string.
static void erase(const char *start, const char *end) {
  char *to = (char *)start;
  while (*end) *to++ = *end++;
  while (*to) *to++ = 0;
}

// Takes the hook out of LD_PRELOAD, by editing the environment in place. It also shortens
// libexec/cuweld-hook to libexec/cuweld in COMPILER_PATH. That folder leads GCC and clang to cuweld
// wherever it can be seen, and they pass over it in silence elsewhere.
static void remove_hook(char **env) {
  const char *list = value_of(env, "LD_PRELOAD=");
  for (const char *at = list; at && *at;) {
    const char *end = at;
    while (*end && *end != ':' && *end != ' ') end++;
    if (!find(at, end, "/" HOOK_FOLDER "/"))
      at = *end ? end + 1 : end;
    else if (*end || at == list)
      erase(at, *end ? end + 1 : end);
    else
      erase(at - 1, end);
  }
  list = value_of(env, "COMPILER_PATH=");
  const char *folder = list ? find(list, NULL, "/libexec/" HOOK_FOLDER) : NULL;
  if (folder)
    erase(after_prefix(folder, "/libexec/cuweld"), after_prefix(folder, "/libexec/" HOOK_FOLDER));
}

// Runs in every program before `main`, whose arguments glibc gives to a constructor too. If the
// execve fails, the program simply goes on.
__attribute__((constructor)) static void start(int argc, char **argv, char **env) {
  if (argc < 1 || !env) return;
  if (is_no_place_for_hook(started_name(argv + argc + 1), argv)) remove_hook(env);
  char program[LONGEST_PATH];
  long size =
      system_call(SYS_readlinkat, CURRENT_FOLDER, "/proc/self/exe", program, sizeof program - 1);
  if (size <= 0) return;
  program[size] = 0;
  const char *cuweld = cuweld_for(program, argv, env);
  if (!cuweld || equal(cuweld, program)) return;
  const char *words[argc + 3];
  words[0] = HOOK_NAME;
  words[1] = program;
  for (int i = 0; i <= argc; i++) words[i + 2] = argv[i];
  system_call(SYS_execve, (long)cuweld, words, env, 0);
}
