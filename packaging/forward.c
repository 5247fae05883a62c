// Stands for a symbolic link to bin/cuweld in packages that cannot hold one, such as wheels. It
// becomes cuweld, which goes by the name in argv[0].
#include <err.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_NOT_FOUND = 127 };

int main(int argc, char **argv) {
  (void)argc;
  char self[PATH_MAX], target[PATH_MAX + sizeof "/../../bin/cuweld"];
  if (!realpath("/proc/self/exe", self)) err(EXIT_NOT_FOUND, "cannot read /proc/self/exe");
  const char *folder = dirname(self), *name = strrchr(folder, '/');
  const char *way = name && strcmp(name, "/bin") == 0 ? "cuweld" : "../../bin/cuweld";
  snprintf(target, sizeof target, "%s/%s", folder, way);
  execv(target, argv);
  err(EXIT_NOT_FOUND, "cannot run %s", target);
}
