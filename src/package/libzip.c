// libzip, which is loaded when the first zip is met. cmake/Dependencies.cmake says why.
#include "package/package.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#ifndef LIBZIP_SONAME // CMake gives the one that it has found. Debian 12's ends in 4
#define LIBZIP_SONAME "libzip.so.5"
#endif

static Libzip functions;
static char fault[512];

static void *find(void *library, const char *name) {
  void *function = dlsym(library, name);
  if (!function) snprintf(fault, sizeof fault, LIBZIP_SONAME " lacks %s", name);
  return function;
}

// A copy that was installed with cuweld comes before the system's.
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
