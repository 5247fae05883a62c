// The *stand-in*: a replacement for the CUDA runtime's registration calls, so that a link can be
// checked with no GPU. It is preloaded, and writes a line to the file $STANDIN_LOG for each thing
// that it sees. N is the number of a linked image, counted from 1.
//
//   image N sm_90 ...       An image is registered, with cubins for these architectures
//   image N joined COUNT    It is empty, and lists this many modules for the driver to link.
//                           Those are saved in the file joined-N.fatbin
//   listed COUNT for N      An image with cubins lists this many modules
//   kernel NAME N           A kernel is registered with it; `variable NAME N` is alike
//   unload N                It is unregistered
//   FAULT ...               It is not fully linked, or lacks a name that is registered with it
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <lz4.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

// These structures are declared afresh, so that the check shares no code with cuweld.
typedef struct Wrapper {
  uint32_t magic, version;
  const uint8_t *fatbin;
  const uint8_t *const *modules;
} Wrapper;

typedef struct Image {
  const Wrapper *wrapper;
  int number;
  const uint8_t *fatbin; // With its cubins unpacked
} Image;

// The header of one entry of a fatbin, as docs/formats.md gives it.
typedef struct Entry {
  uint16_t kind, version;
  uint32_t header_size;
  uint64_t size;
  uint32_t packed_size, options, language, arch, source, source_size;
  uint64_t flags, unused, unpacked_size;
} Entry;

enum { LINKED = 2, CUBIN = 2, HEADER = 16, ZSTD = 0x8000 };

static int log_file = STDERR_FILENO;

// Returns the image's next cubin after `entry`, or its first if that is NULL. Returns NULL at the
// end.
static const Entry *next_cubin(const Image *image, const Entry *entry) {
  const uint8_t *fatbin = image->fatbin;
  const uint8_t *end = fatbin + HEADER + *(const uint64_t *)(fatbin + 8);
  do {
    entry = (const Entry *)(entry ? (const uint8_t *)entry + entry->header_size + entry->size
                                  : fatbin + HEADER);
  } while ((const uint8_t *)entry < end && entry->kind != CUBIN);
  return (const uint8_t *)entry < end ? entry : NULL;
}

// Returns a copy of the image's fatbin that has only its cubins, unpacked.
static const uint8_t *unpacked(const Image *image) {
  size_t size = HEADER;
  for (const Entry *entry = NULL; (entry = next_cubin(image, entry));)
    size += entry->header_size + entry->size + entry->unpacked_size + 8;
  uint8_t *fatbin = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  uint8_t *end = fatbin + HEADER;
  for (const Entry *entry = NULL; (entry = next_cubin(image, entry));) {
    Entry *copy = memcpy(end, entry, entry->header_size + entry->size);
    const char *from = (const char *)entry + entry->header_size;
    char *to = (char *)copy + entry->header_size;
    if (entry->packed_size) {
      size_t got = entry->flags & ZSTD
                       ? ZSTD_decompress(to, entry->unpacked_size, from, entry->packed_size)
                       : (size_t)LZ4_decompress_safe(from, to, (int)entry->packed_size,
                                                     (int)entry->unpacked_size);
      if (got != entry->unpacked_size) abort();
      copy->size = (got + 7) / 8 * 8;
    }
    end += copy->header_size + copy->size;
  }
  *(uint64_t *)(fatbin + 8) = (uint64_t)(end - fatbin - HEADER);
  return fatbin;
}

typedef struct Symbols {
  const Elf64_Sym *first, *end;
  const char *names;
} Symbols;

static Symbols symbols_of(const uint8_t *elf) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)elf;
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(elf + header->e_shoff);
  for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
    const uint8_t *first = elf + table->sh_offset;
    if (table->sh_type == SHT_SYMTAB)
      return (Symbols){(const Elf64_Sym *)first, (const Elf64_Sym *)(first + table->sh_size),
                       (const char *)elf + sections[table->sh_link].sh_offset};
  }
  return (Symbols){0};
}

static const Elf64_Sym *find_defined(Symbols symbols, const char *name) {
  for (const Elf64_Sym *symbol = symbols.first; symbol < symbols.end; symbol++)
    if (symbol->st_shndx && strcmp(symbols.names + symbol->st_name, name) == 0) return symbol;
  return NULL;
}

// Tells whether a symbol may stay undefined in a linked cubin, because the driver defines it.
static bool driver_supplies(const char *name) {
  static const char *const starts[] = {"vprintf",        "malloc",       "free", "__assertfail",
                                       "__cuda_syscall", "cnp",          ".nv.", "__UFT",
                                       "__UDT",          "__nv_reserved"};
  for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
    if (strncmp(name, starts[i], strlen(starts[i])) == 0) return true;
  return !*name;
}

static void check_linked(const Entry *entry) {
  const uint8_t *elf = (const uint8_t *)entry + entry->header_size;
  if (((const Elf64_Ehdr *)elf)->e_type != ET_EXEC)
    dprintf(log_file, "FAULT a cubin is not linked\n");
  Symbols symbols = symbols_of(elf);
  for (const Elf64_Sym *symbol = symbols.first; symbol < symbols.end; symbol++) {
    const char *name = symbols.names + symbol->st_name;
    if (!symbol->st_shndx && !driver_supplies(name))
      dprintf(log_file, "FAULT undefined %s\n", name);
  }
}

// Logs a kernel or variable, and a fault for each cubin of its image that does not define it.
static void note_name(const Image *image, const char *kind, const char *name) {
  if (image->wrapper->version != LINKED) return;
  dprintf(log_file, "%s %s %d\n", kind, name, image->number);
  for (const Entry *entry = NULL; (entry = next_cubin(image, entry));)
    if (!find_defined(symbols_of((const uint8_t *)entry + entry->header_size), name))
      dprintf(log_file, "FAULT sm_%u lacks %s\n", entry->arch, name);
}

// Logs an image that the driver is to link, and saves its modules.
static void note_joined(const Image *image) {
  char name[32];
  snprintf(name, sizeof name, "joined-%d.fatbin", image->number);
  int file = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0666), count = 0;
  for (const uint8_t *const *module = image->wrapper->modules; *module; module++, count++)
    if (write(file, *module, HEADER + *(const uint64_t *)(*module + 8)) < 0) abort();
  close(file);
  dprintf(log_file, "image %d joined %d\n", image->number, count);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the runtime's own names
void *__cudaRegisterFatBinary(const Wrapper *wrapper) {
  static int count;
  Image *image = malloc(sizeof *image);
  if (!image) abort();
  *image = (Image){wrapper, wrapper->version == LINKED ? ++count : 0, wrapper->fatbin};
  if (wrapper->version != LINKED) return image;
  if (!*(const uint64_t *)(wrapper->fatbin + 8) && *wrapper->modules) {
    note_joined(image);
    return image;
  }
  image->fatbin = unpacked(image);
  dprintf(log_file, "image %d", image->number);
  for (const Entry *entry = NULL; (entry = next_cubin(image, entry));)
    dprintf(log_file, " sm_%u%s%s", entry->arch, entry->flags & 0x100000 ? "a" : "",
            entry->flags & 0x200000 ? "f" : "");
  dprintf(log_file, next_cubin(image, NULL) ? "\n" : "\nFAULT an image is empty\n");
  for (const Entry *entry = NULL; (entry = next_cubin(image, entry));) check_linked(entry);
  int listed = 0;
  for (const uint8_t *const *module = wrapper->modules; *module; module++, listed++)
    if (memcmp(*module, "\x50\xed\x55\xba", 4) != 0) dprintf(log_file, "FAULT a bad module\n");
  dprintf(log_file, "listed %d for %d\n", listed, image->number);
  return image;
}

void __cudaRegisterFatBinaryEnd(Image *image) { (void)image; }

void __cudaUnregisterFatBinary(Image *image) {
  if (image->number) dprintf(log_file, "unload %d\n", image->number);
  free(image);
}

void __cudaRegisterFunction(const Image *image, void *host, char *device, const char *name) {
  (void)host, (void)device;
  note_name(image, "kernel", name);
}

void __cudaRegisterVar(const Image *image, void *host, char *device, const char *name) {
  (void)host, (void)device;
  note_name(image, "variable", name);
}
// NOLINTEND(bugprone-reserved-identifier)

// Overwrites the start of the function at `from` with a jump to `to`.
static void redirect(uintptr_t from, void (*to)(void)) {
#if defined(__aarch64__)
  uint32_t jump[] = {0x58000050, 0xd61f0200, 0, 0}; // ldr x16, to; br x16
#else
  uint8_t jump[] = {0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xe0}; // movabs to, %rax; jmp *%rax
#endif
  memcpy(jump + 2, &to, sizeof to);
  int memory = open("/proc/self/mem", O_WRONLY);
  if (pwrite(memory, jump, sizeof jump, (off_t)from) != sizeof jump) abort();
  close(memory);
}

// Preloading cannot reach a static runtime, so its functions are patched to jump here.
static int redirect_static_runtime(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size, (void)data;
  static const struct {
    const char *name;
    void (*function)(void);
  } calls[] = {
#define CALL(name) {#name, (void (*)(void))(name)}
      CALL(__cudaRegisterFatBinary), CALL(__cudaRegisterFatBinaryEnd), CALL(__cudaRegisterVar),
      CALL(__cudaUnregisterFatBinary), CALL(__cudaRegisterFunction)};
  int file = open(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", O_RDONLY);
  if (file < 0) return 0;
  size_t length = (size_t)lseek(file, 0, SEEK_END);
  uint8_t *elf = mmap(NULL, length, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
    const Elf64_Sym *symbol = find_defined(symbols_of(elf), calls[i].name);
    if (symbol && (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL || symbol->st_other == STV_HIDDEN))
      redirect(object->dlpi_addr + symbol->st_value, calls[i].function);
  }
  return munmap(elf, length);
}

// This runs before libc's own start-up, so getenv does not work yet.
__attribute__((constructor)) static void start(int argc, char **argv, char **env) {
  (void)argc, (void)argv;
  static const char key[] = "STANDIN_LOG=";
  for (; *env; env++)
    if (strncmp(*env, key, sizeof key - 1) == 0)
      log_file = open(*env + sizeof key - 1, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  dl_iterate_phdr(redirect_static_runtime, NULL);
}
