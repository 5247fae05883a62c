// The timer measures every kernel launch of a process. The driver loads this library when CUDA
// starts, because CUDA_INJECTION64_PATH names it, and so it works with the static runtime too. It
// declares the little of CUPTI that it uses, so that cuweld builds without a toolkit.
#include "tune.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KIND_CONCURRENT_KERNEL = 10, FLUSH_FORCED = 1, BUFFER_SIZE = 1 << 20, TOTAL_SLOTS = 1024 };

// The start of a kernel's activity record, which is the same in CUDA 12 and 13.
typedef struct LaunchRecord {
  uint32_t kind, unused[3];
  uint64_t start, end, completed;
  uint32_t device, context, stream, sizes[6],
      more_unused[7]; // The sizes of its grid and its blocks
  const char *name;
} LaunchRecord;

typedef void GiveBuffer(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void TakeBuffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used);

static struct {
  int (*set_callbacks)(GiveBuffer *give, TakeBuffer *take);
  int (*enable)(int kind);
  int (*next_record)(uint8_t *buffer, size_t used, LaunchRecord **record);
  int (*flush)(uint32_t flags);
  int (*describe)(int result, const char **text);
} cupti;

// The file of times. Each line is written unbuffered, so a process that forks repeats no line, and
// one that is killed loses none that it has written.
static int out = -1;
static pid_t owner;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Writes the path of each file that the process has mapped as code.
static void write_mapped_files(void) {
  FILE *maps = fopen("/proc/self/maps", "re");
  char line[PATH_MAX + 128];
  while (maps && fgets(line, sizeof line, maps)) {
    const char *path = strchr(line, '/'), *modes = strchr(line, ' ');
    if (path && modes && modes[3] == 'x') dprintf(out, "%c %s", TIMES_FILE, path);
  }
  if (maps) fclose(maps);
}

// CUPTI calls this for an empty buffer. A library may be closed before the process ends, so the
// mapped files are also listed here, at the first launch.
static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, write_mapped_files);
  *buffer = malloc(BUFFER_SIZE);
  *size = *buffer ? BUFFER_SIZE : 0;
  *most_records = 0;
}

// The sum of one kernel's launches on one device, within one buffer.
typedef struct KernelTotal {
  const char *name; // CUPTI has one copy of each name, so pointers can be compared
  uint32_t device;
  uint64_t launches, nanoseconds, shape;
} KernelTotal;

static void write_total(KernelTotal *total) {
  if (total->name)
    dprintf(out, "%c %" PRIu32 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %s\n", TIMES_KERNEL,
            total->device, total->launches, total->nanoseconds, total->shape, total->name);
  *total = (KernelTotal){0};
}

// CUPTI calls this with a full buffer. The launches are summed in a hash table, where a kernel that
// needs an occupied slot has the old sum written out first.
static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
  static KernelTotal totals[TOTAL_SLOTS];
  (void)context, (void)stream, (void)size;
  pthread_mutex_lock(&lock);
  for (LaunchRecord *record = NULL; !cupti.next_record(buffer, used, &record);) {
    if (record->kind != KIND_CONCURRENT_KERNEL || !record->start || record->end < record->start)
      continue;
    uint64_t shape = 0;
    for (size_t i = 0; i < 6; i++) shape = (shape + record->sizes[i]) * 0x9e3779b97f4a7c15;
    KernelTotal *total = &totals[((uintptr_t)record->name / 16 + record->device) % TOTAL_SLOTS];
    if (total->name != record->name || total->device != record->device) write_total(total);
    *total = (KernelTotal){record->name, record->device, total->launches + 1,
                           total->nanoseconds + record->end - record->start,
                           shape > total->shape ? shape : total->shape};
  }
  for (size_t i = 0; i < TOTAL_SLOTS; i++) write_total(&totals[i]);
  pthread_mutex_unlock(&lock);
  free(buffer);
}

static void finish(void) {
  if (getpid() != owner) return;
  cupti.flush(FLUSH_FORCED);
  write_mapped_files();
}

// Opens CUPTI. Two copies of it cannot serve one process, so one that the program has already
// loaded is preferred.
static void *open_cupti(void) {
  void *library = dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD);
  if (!library) library = dlopen("libcupti.so.12", RTLD_LAZY | RTLD_NOLOAD);
  return library ? library : dlopen(getenv(CUPTI_VARIABLE), RTLD_LAZY);
}

// Asks CUPTI to record each launch. Returns NULL, or the reason that it cannot.
static const char *start_timing(void) {
  void *library = open_cupti();
  if (!library || !(cupti.set_callbacks = dlsym(library, "cuptiActivityRegisterCallbacks")) ||
      !(cupti.enable = dlsym(library, "cuptiActivityEnable")) ||
      !(cupti.next_record = dlsym(library, "cuptiActivityGetNextRecord")) ||
      !(cupti.flush = dlsym(library, "cuptiActivityFlushAll")) ||
      !(cupti.describe = dlsym(library, "cuptiGetResultString")))
    return dlerror();
  int result = cupti.set_callbacks(give_buffer, take_buffer);
  if (!result) result = cupti.enable(KIND_CONCURRENT_KERNEL);
  const char *text = "CUPTI gave an unknown error";
  if (result) cupti.describe(result, &text);
  return result ? text : NULL;
}

// The driver calls this when CUDA starts.
__attribute__((visibility("default"))) int InitializeInjection(void) {
  char path[PATH_MAX];
  const char *folder = getenv(TIMES_VARIABLE);
  if (out >= 0 || !folder || !getenv(CUPTI_VARIABLE)) return 1;
  snprintf(path, sizeof path, "%s/XXXXXX", folder);
  if ((out = mkostemp(path, O_APPEND | O_CLOEXEC)) < 0) return 1;
  owner = getpid();
  const char *fault = start_timing();
  if (fault)
    dprintf(out, "%c %s\n", TIMES_FAULT, fault);
  else
    atexit(finish);
  return 1;
}
