// The redirector makes a command use copies of some programs and libraries, however it names the
// originals. The dynamic linker loads this library because LD_AUDIT names it, and asks it about
// each file that it is about to open. LD_LIBRARY_PATH could not do that for a library that is
// opened by its path, as Python's extensions are.
#include "tune.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

typedef struct Redirection {
  struct stat original;
  char *copy;
  struct Redirection *next;
} Redirection;

static Redirection *redirections;

static void read_list(FILE *list) {
  char *original = NULL;
  for (size_t size = 0; getdelim(&original, &size, 0, list) > 0;) {
    Redirection *new = calloc(1, sizeof *new);
    if (!new || getdelim(&new->copy, &(size_t){0}, 0, list) <= 0) abort();
    if (stat(original, &new->original) != 0) new->original = (struct stat){0};
    new->next = redirections;
    redirections = new;
  }
  free(original);
}

// Returns the path of a file's copy, or NULL. Files are compared by their inodes, so any path to
// the original matches.
static char *copy_of(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return NULL;
  for (const Redirection *each = redirections; each; each = each->next)
    if (each->original.st_dev == status.st_dev && each->original.st_ino == status.st_ino)
      return each->copy;
  return NULL;
}

// Reads the list of copies. If the running program has a copy, the process starts that copy in its
// place, before any of the program's own code has run.
__attribute__((constructor)) static void start(int argc, char **argv, char **env) {
  (void)argc;
  const char *path = getenv(COPIES_VARIABLE);
  FILE *list = path ? fopen(path, "re") : NULL;
  if (path && !list) perror(path);
  if (!list) return;
  read_list(list);
  fclose(list);
  const char *copy = copy_of("/proc/self/exe");
  if (copy && execve(copy, argv, env) != 0) perror(copy);
}

EXPORTED unsigned la_version(unsigned version) {
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// The dynamic linker calls this with each name that it is about to try. A name with no slash is
// left alone at first, since it comes again with each folder that is searched.
// NOLINTNEXTLINE(readability-non-const-parameter): the dynamic linker's own prototype
EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
  (void)cookie;
  char *copy = flag != LA_SER_ORIG || strchr(name, '/') ? copy_of(name) : NULL;
  return copy ? copy : (char *)name;
}
