// To the host a kernel is a stub function of the same name, and any use of it needs the stub's
// address. nvcc's own code needs that address twice: to register the stub under the kernel's name,
// and in the helpers through which the stub launches.
#include "elf/private.h"

#include "format/format.h"

#include <inttypes.h>
#include <string.h>

enum { HELPER_DEPTH = 2 }; // A template's stub calls a wrapper, which calls the launching helper

typedef struct Stub {
  const char *kernel;
  uint64_t address;
  uint64_t registrar; // The function that registers it
} Stub;

typedef struct UserSearch {
  Arena *arena;
  const ElfFile *elf;
  HostReferences found;
  VEC(Stub) stubs;
} UserSearch;

static uint64_t referrer(const UserSearch *search, const Reference *reference) {
  return host_function_at(search->elf, &search->found, reference->place);
}

// Between two calls, a registration loads the kernel's name and one function's address.
static void find_registered_stubs(UserSearch *search) {
  Stub stub = {0};
  size_t functions = 0;
  vec_each(reference, &search->found.references) {
    if (reference->calls) {
      stub.registrar = stub.kernel && functions == 1 ? referrer(search, reference) : 0;
      if (stub.registrar) vec_push(search->arena, &search->stubs, stub);
      stub = (Stub){0};
      functions = 0;
    } else if (reference->string) {
      stub.kernel = reference->string;
    } else {
      stub.address = reference->function;
      functions++;
    }
  }
}

// With no name to go by, a helper is a function that only the stub leads to, or nothing at all.
static bool is_helper(const UserSearch *search, const Stub *stub, uint64_t place, int depth) {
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

// Other code may pair a string with a function too, but that function would not launch itself.
static bool launches_itself(const UserSearch *search, const Stub *stub) {
  vec_each(reference, &search->found.references) {
    if (reference->function == stub->address && !reference->calls &&
        referrer(search, reference) != stub->registrar &&
        is_helper(search, stub, reference->place, HELPER_DEPTH))
      return true;
  }
  return false;
}

static const char *user_of(const UserSearch *search, const Stub *stub) {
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

// Other code pairs plain words with functions, as a table of commands does. Telling those apart is
// slow, so only so many are tried.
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
