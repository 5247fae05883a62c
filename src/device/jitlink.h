// The back end that links in this process, with nvJitLink, for one architecture.
#pragma once
#include "device/backend.h"
#include "toolkit/libraries.h"

typedef struct Jitlink {
  Backend backend;
  const NvLibraries *libraries;
  Arch arch;
  Strings options; // nvJitLink's own, from the caller
  // A module that was compiled from source, as a relocatable cubin. Empty for any other.
  Span (*compile_source)(void *data, const Module *module);
  void *data;
} Jitlink;

// All but `backend` is the caller's to fill in.
Backend jitlink_backend(void);
