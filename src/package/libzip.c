// Loads libzip when the first zip is met. Distributions have it only as a shared library that loads
// OpenSSL too, which every link would otherwise pay for at start-up.
#include "package/private.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#ifndef LIBZIP_SONAME // CMake defines the soname that it has found. Debian 12's ends in 4
#define LIBZIP_SONAME "libzip.so.5"
#endif

static Libzip functions;
static char fault[512]; // Why the library could not be loaded, or empty

static void *find(void *library, const char *name) {
  void *function = dlsym(library, name);
  if (!function) snprintf(fault, sizeof fault, LIBZIP_SONAME " lacks %s", name);
  return function;
}

// Loads the library and finds its functions. A copy that was installed with cuweld is preferred to
// the system's.
static void load(void) {
  void *library = dlopen("$ORIGIN/../lib/cuweld/" LIBZIP_SONAME, RTLD_NOW);
  if (!library && !(library = dlopen(LIBZIP_SONAME, RTLD_NOW))) {
    snprintf(fault, sizeof fault, "%s", dlerror());
    return;
  }
#define LIBZIP_FIND(name) functions.name = find(library, "zip_" #name);
  LIBZIP_FUNCTIONS(LIBZIP_FIND)
}

const Libzip *libzip_load(Context *ctx, const char *name) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  if (!*fault) return &functions;
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "missing-tool",
                    "%s is a zip, and libzip cannot be loaded: %s", name, fault),
             "install libzip 1.6 or later");
  return NULL;
}
