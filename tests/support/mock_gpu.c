// A mock of the driver and of CUPTI, so that `cuweld tune` can be tested without a GPU. A test's
// program calls mock_registers to see the code that it has in memory for a kernel, and mock_launch
// to say how long that kernel took. MOCK_GPU gives the GPU's architecture, and setting
// MOCK_CUPTI_FAULT makes CUPTI fail.
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

static int gpu(void) {
  const char *number = getenv("MOCK_GPU");
  return number ? (int)strtol(number, NULL, 10) : 90;
}

int cuInit(void) { return gpu() ? 0 : 100; }
int cuGetErrorString(int result, const char **text) { return *text = "no device", !result; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal; }
int cuCtxGetDevice(int *device) { return *device = 0; }
int cuDeviceGetAttribute(int *value, int attribute) {
  return *value = attribute == 75 ? gpu() / 10 : gpu() % 10, 0;
}

#define REFUSES(name)                                                                              \
  int name(void) { return 1; }
REFUSES(cuCtxGetCurrent)
REFUSES(cuCtxSetCurrent)
REFUSES(cuDevicePrimaryCtxRetain)
REFUSES(cuLibraryLoadData)
REFUSES(cuLibraryUnload)
REFUSES(cuLibraryGetKernel)
REFUSES(cuKernelGetFunction)
REFUSES(cuLibraryGetGlobal)

// The size of CUPTI's record of a launch, and the offsets of the fields that the timer reads.
enum { RECORD_SIZE = 216, RECORD_START = 16, RECORD_GRID = 52, RECORD_NAME = 104 };
static void (*give)(uint8_t **, size_t *, size_t *);
static void (*take)(void *, uint32_t, uint8_t *, size_t, size_t);
static uint8_t *buffer;
static size_t size, used;

int cuptiActivityRegisterCallbacks(void *giver, void *taker) {
  return give = giver, take = taker, 0;
}
int cuptiActivityEnable(int kind) { return kind != 10 || getenv("MOCK_CUPTI_FAULT"); }
int cuptiGetResultString(int result, const char **text) {
  return *text = "CUPTI_ERROR_MOCK", !result;
}

int cuptiActivityGetNextRecord(uint8_t *start, size_t length, uint8_t **record) {
  *record = *record ? *record + RECORD_SIZE : start;
  return *record >= start + length;
}

int cuptiActivityFlushAll(void) {
  if (buffer) take(NULL, 0, buffer, size, used);
  buffer = NULL;
  used = 0;
  return 0;
}

// Records one launch. The first call loads the timer, as the real driver does when CUDA starts.
void mock_launch(const char *kernel, double nanoseconds, int blocks) {
  const char *path = getenv("CUDA_INJECTION64_PATH");
  if (path && !give) ((int (*)(void))dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  if (!give || getenv("MOCK_CUPTI_FAULT")) return;
  if (used + RECORD_SIZE > size) cuptiActivityFlushAll();
  if (!buffer) give(&buffer, &size, &(size_t){0});
  uint64_t times[] = {1000, 1000 + (uint64_t)nanoseconds};
  uint8_t *record = memset(buffer + used, 0, RECORD_SIZE);
  record[0] = 10;
  memcpy(record + RECORD_GRID, &blocks, sizeof blocks);
  memcpy(record + RECORD_START, times, sizeof times);
  memcpy(record + RECORD_NAME, (const void *)&kernel, sizeof kernel);
  used += RECORD_SIZE;
}

static const Elf64_Shdr *section_named(const uint8_t *elf, const char *name) {
  const Elf64_Ehdr *header = (const void *)elf;
  const Elf64_Shdr *sections = (const void *)(elf + header->e_shoff);
  const char *names = (const char *)elf + sections[header->e_shstrndx].sh_offset;
  for (size_t i = 0; i < header->e_shnum; i++)
    if (!strcmp(names + sections[i].sh_name, name)) return &sections[i];
  return NULL;
}

typedef struct Query {
  const char *kernel;
  int registers;
} Query;

// Looks for the kernel's register count, which is attribute 0x2f in the cubin's .nv.info.
static void search_cubin(const uint8_t *cubin, Query *query) {
  const Elf64_Shdr *info = section_named(cubin, ".nv.info");
  const Elf64_Sym *symbols = (const void *)(cubin + section_named(cubin, ".symtab")->sh_offset);
  const char *names = (const char *)cubin + section_named(cubin, ".strtab")->sh_offset;
  for (size_t at = 0; info && at < info->sh_size;) {
    const uint8_t *record = cubin + info->sh_offset + at;
    const uint32_t *words = (const void *)record;
    if (record[1] == 0x2f && !strcmp(names + symbols[words[1]].st_name, query->kernel))
      query->registers = (int)words[2];
    at += 4 + (record[0] == 4 ? words[0] >> 16 : 0);
  }
}

// The header of one entry of a fatbin.
typedef struct Entry {
  uint16_t kind, version;
  uint32_t header_size;
  uint64_t padded_size;
  uint32_t packed_size, unused[2], arch, more_unused[2];
  uint64_t flags, reserved, size;
} Entry;

static void search_fatbin(const uint8_t *fatbin, Query *query) {
  const uint8_t *end = fatbin + 16 + ((const uint64_t *)fatbin)[1];
  for (const uint8_t *at = fatbin + 16; at < end;) {
    const Entry *entry = (const void *)at;
    const uint8_t *code = at + entry->header_size;
    at = code + entry->padded_size;
    if (entry->kind != 2 || (int)entry->arch != gpu()) continue;
    uint8_t *room = calloc(entry->size + sizeof(Elf64_Ehdr), 1);
    if (entry->flags & 0x8000) ZSTD_decompress(room, entry->size, code, entry->packed_size);
    if (entry->flags & 0x2000)
      LZ4_decompress_safe((const char *)code, (char *)room, (int)entry->packed_size,
                          (int)entry->size);
    search_cubin(entry->packed_size ? room : code, query);
    free(room);
  }
}

// Searches the images of one loaded file. The file on disk supplies only the addresses of the
// wrappers, which no tuning changes; the fatbins are read from memory.
static int search_file(struct dl_phdr_info *file, size_t unused, void *query) {
  (void)unused;
  int fd = open(*file->dlpi_name ? file->dlpi_name : "/proc/self/exe", O_RDONLY);
  if (fd < 0) return 0;
  const uint8_t *elf = mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);
  const Elf64_Shdr *wrappers = section_named(elf, ".nvFatBinSegment");
  const Elf64_Shdr *modules = section_named(elf, "__nv_relfatbin");
  close(fd);
  for (size_t at = 0; wrappers && at < wrappers->sh_size; at += 8) {
    // NOLINTBEGIN(performance-no-int-to-ptr): the dynamic linker gives addresses as numbers
    const uint64_t *wrapper = (const void *)(file->dlpi_addr + wrappers->sh_addr + at);
    if ((uint32_t)wrapper[0] == 0x466243b1 &&
        !(modules && wrapper[1] - file->dlpi_addr - modules->sh_addr < modules->sh_size))
      search_fatbin((const void *)wrapper[1], query);
    // NOLINTEND(performance-no-int-to-ptr)
  }
  return 0;
}

// Returns the registers that the kernel uses, or 0 if the process has no machine code of it for the
// GPU.
int mock_registers(const char *kernel) {
  Query query = {kernel, 0};
  dl_iterate_phdr(search_file, &query);
  return query.registers;
}
