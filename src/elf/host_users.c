// Finds the kernels that a linked file's host code registers, and the host code that uses each.
//
// To the host, a kernel is a *stub*: a function of the same name that launches it. Any use of the
// kernel needs the stub's address. But the code that nvcc generates needs that address in two
// places, even for a kernel that nothing uses: to register the stub under the kernel's name, and in
// the *helpers* through which the stub launches. So a real user is any other code or data that
// refers to the stub.
#include "elf/private.h"

#include <inttypes.h>
#include <string.h>

enum { HELPER_DEPTH = 2 }; // A template's stub calls a wrapper, which calls the launching helper

typedef struct KernelStub {
  const char *kernel;
  uint64_t address;
  uint64_t registrar; // The function that registers it
} KernelStub;

typedef struct UserSearch {
  Arena *arena;
  const ElfFile *elf;
  HostReferences found;
  VEC(KernelStub) stubs;
} UserSearch;

static uint64_t referrer(const UserSearch *search, const HostReference *reference) {
  return host_function_at(search->elf, &search->found, reference->place);
}

// Finds the stubs by the code that registers them. Between one call and the next, that code loads
// the kernel's name and the address of exactly one function.
static void find_registered_stubs(UserSearch *search) {
  KernelStub stub = {0};
  size_t functions = 0;
  vec_each(reference, &search->found.references) {
    if (reference->calls) {
      stub.registrar = stub.kernel && functions == 1 ? referrer(search, reference) : 0;
      if (stub.registrar) vec_push(search->arena, &search->stubs, stub);
      stub = (KernelStub){0};
      functions = 0;
    } else if (reference->string) {
      stub.kernel = reference->string;
    } else {
      stub.address = reference->function;
      functions++;
    }
  }
}

// Returns true if `place` is in code that nvcc generates for this kernel. In a stripped file there
// is no name to go by. A helper is then a function that only the stub and its other helpers refer
// to, or that nothing refers to.
static bool is_helper(const UserSearch *search, const KernelStub *stub, uint64_t place, int depth) {
  uint64_t function = host_function_at(search->elf, &search->found, place);
  if (!function || function == search->elf->header.e_entry) return false;
  if (function == stub->address || function == stub->registrar) return true;
  const char *name = host_symbol_at(&search->found, place);
  if (name) return strstr(name, "__device_stub_") || strstr(name, ".cold");
  vec_each(reference, &search->found.references) {
    if (reference->function == function &&
        (!depth || !is_helper(search, stub, reference->place, depth - 1)))
      return false;
  }
  return true;
}

// Returns true if the stub or one of its helpers takes the stub's own address, as it must to launch
// the kernel. Other code may pair a string with a function too, but that function would not do so.
static bool launches_itself(const UserSearch *search, const KernelStub *stub) {
  vec_each(reference, &search->found.references) {
    if (reference->function == stub->address && !reference->calls &&
        referrer(search, reference) != stub->registrar &&
        is_helper(search, stub, reference->place, HELPER_DEPTH))
      return true;
  }
  return false;
}

// Returns the name or the address of a place that really uses the kernel, or NULL.
static const char *user_of(const UserSearch *search, const KernelStub *stub) {
  if (!launches_itself(search, stub)) return NULL;
  vec_each(reference, &search->found.references) {
    if (reference->function != stub->address ||
        is_helper(search, stub, reference->place, HELPER_DEPTH))
      continue;
    const char *name = host_symbol_at(&search->found, reference->place);
    return name ? name : str_format(search->arena, "0x%" PRIx64, reference->place);
  }
  return NULL;
}

bool host_kernel_users(Context *ctx, const ElfFile *elf, Map *kernels) {
  if (!processor_of(elf->header.e_machine) || elf->header.e_type == ET_REL) return true;
  UserSearch search = {ctx->arena, .elf = elf};
  if (!host_references_read(ctx, elf, kernels, &search.found)) return false;
  find_registered_stubs(&search);
  vec_each(stub, &search.stubs) {
    const char *user = context_interrupted(ctx) ? NULL : user_of(&search, stub);
    if (user) map_put(ctx->arena, kernels, stub->kernel, (void *)user);
  }
  return true;
}

// A mangled name is taken to be a kernel's. A plain word may instead come from other code that
// pairs words with functions, as a table of commands does. Telling the two apart is slow, so only
// the first MOST_PLAIN_NAMES are tried.
bool host_registered_kernels(Context *ctx, const ElfFile *elf, const Map *known, Strings *names) {
  enum { MOST_PLAIN_NAMES = 200 };
  if (!processor_of(elf->header.e_machine) || elf->header.e_type == ET_REL) return true;
  UserSearch search = {ctx->arena, .elf = elf};
  Map seen = {0};
  size_t plain = 0;
  if (!host_references_read(ctx, elf, NULL, &search.found)) return false;
  find_registered_stubs(&search);
  vec_each(stub, &search.stubs) {
    if (map_has(known, stub->kernel) || map_has(&seen, stub->kernel)) continue;
    if (str_listed(stub->kernel, "_Z* __nv_static_*") ||
        (plain++ < MOST_PLAIN_NAMES && launches_itself(&search, stub))) {
      map_add(ctx->arena, &seen, stub->kernel);
      vec_push(ctx->arena, names, stub->kernel);
    }
  }
  return true;
}
