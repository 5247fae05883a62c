// Finds device code among a file's ordinary data: the fatbins, cubins and PTX texts that the file's
// own code hands to the driver. A *bare* cubin or PTX text is one that lies in no fatbin.
#include "inspect/private.h"

#include <ctype.h>
#include <string.h>

void embedded_unwrap(Fatbin *fatbin, Span file) {
  vec_each(entry, &fatbin->entries)
    *entry =
        (FatbinEntry){entry->kind,  entry->arch, entry->major, entry->minor, entry->debug,
                      PACKING_NONE, "",          "",           file,         .size = file.size};
}

// Returns the size of the cubin at the start of `rest`, or 0 if there is none. A cubin ends with
// its tables of sections and segments.
static size_t cubin_size(Span rest) {
  Elf64_Ehdr header;
  if (!elf_header(rest, &header) || header.e_machine != EM_CUDA || header.e_shoff > rest.size ||
      header.e_phoff > rest.size)
    return 0;
  uint64_t sections = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize;
  uint64_t segments = header.e_phoff + (uint64_t)header.e_phnum * header.e_phentsize;
  uint64_t size = sections > segments ? sections : segments;
  return size <= rest.size ? size : 0;
}

static size_t text_size(Span rest) {
  size_t size = 0;
  while (size < rest.size && rest.data[size] &&
         (rest.data[size] >= ' ' || isspace(rest.data[size])))
    size++;
  return size;
}

// Returns whether the text is whole PTX that defines a kernel. A compiler's own data holds scraps
// of PTX, which must not count.
static bool is_ptx_with_kernel(Context *ctx, Span text) {
  Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
  PtxOutline outline;
  bool is = ptx_outline_read(&scratch, text, &outline) && outline.kernels.count;
  arena_free(&scratch);
  return is;
}

// Adds a bare cubin or PTX text as a fatbin of one entry. Other data may start as code does, so
// what does not parse is passed over with no error.
static void add_bare(Context *ctx, const char *name, Span code, Fatbins *fatbins) {
  Modules modules = {0};
  if (!modules_of_device_file(context_aside(ctx), name, code, &modules)) return;
  vec_each(module, &modules) {
    embedded_unwrap(&(*module)->fatbin, code);
    vec_push(ctx->arena, fatbins, (*module)->fatbin);
  }
}

// Returns `bytes` from the next occurrence of `mark` on, or an empty span. memmem is not used,
// because AddressSanitizer checks all the remaining bytes at each call of it.
static Span find_mark(Span bytes, const char *mark) {
  for (const uint8_t *at; bytes.size && (at = memchr(bytes.data, *mark, bytes.size));) {
    Span rest = span_of(at, bytes.size - (size_t)(at - bytes.data));
    if (span_starts(rest, mark)) return rest;
    bytes = span_of(at + 1, rest.size - 1);
  }
  return (Span){0};
}

static Span after(Span bytes, size_t size) { return span_of(bytes.data + size, bytes.size - size); }

static void find_ptx(Context *ctx, const char *name, Span bytes, Fatbins *fatbins) {
  while ((bytes = find_mark(bytes, ".version ")).size) {
    Span text = span_of(bytes.data, text_size(bytes));
    if (is_ptx_with_kernel(ctx, text)) add_bare(ctx, name, text, fatbins);
    bytes = after(bytes, text.size);
  }
}

static void find_bare(Context *ctx, const char *name, Span bytes, Fatbins *fatbins) {
  for (Span rest = bytes; (rest = find_mark(rest, ELFMAG)).size;) {
    size_t size = cubin_size(rest);
    if (size) {
      find_ptx(ctx, name, span_of(bytes.data, bytes.size - rest.size), fatbins);
      add_bare(ctx, name, span_of(rest.data, size), fatbins);
      bytes = after(rest, size);
    }
    rest = after(rest, size ? size : 1);
  }
  find_ptx(ctx, name, bytes, fatbins);
}

void embedded_find(Context *ctx, const char *name, Span bytes, uint64_t offset, Fatbins *fatbins) {
  Fatbins found = {0};
  host_embedded_fatbins(ctx, name, bytes, offset, &found);
  vec_each(fatbin, &found) {
    Span gap = span_of(bytes.data, (size_t)(fatbin->bytes.data - bytes.data));
    find_bare(ctx, name, gap, fatbins);
    vec_push(ctx->arena, fatbins, *fatbin);
    bytes = after(bytes, gap.size + fatbin->bytes.size);
  }
  find_bare(ctx, name, bytes, fatbins);
}
