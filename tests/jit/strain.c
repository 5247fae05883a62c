// strain threads|memory: makes one link on many threads at once, or with each of its allocations
// failing in turn. Link it with the static library and -Wl,--wrap=calloc.
#include <cuweld.h>

#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 6 };

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);

static _Thread_local long calls, failing;

void *__wrap_calloc(size_t count, size_t size) {
  return ++calls == failing ? NULL : __real_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier)

static cuweld_status make_link(unsigned size, size_t no_cache) {
  cuweld_link *link =
      cuweld_link_create(&(cuweld_options){sizeof(cuweld_options), "90", .no_cache = no_cache});
  cuweld_fft fft = {sizeof fft, .size = size, .direction = CUWELD_FFT_FORWARD, .name = "fft"};
  char expression[32], wanted[32];
  snprintf(expression, sizeof expression, "k<%u>", size);
  snprintf(wanted, sizeof wanted, "_Z1kILi%uEEvP6float2", size);
  const char *lowered = "";
  cuweld_link_add_fft(link, &fft, NULL);
  cuweld_link_add_source_file(link, "k.cu", NULL);
  cuweld_link_add_name(link, expression);
  cuweld_link_finish(link);
  cuweld_status status = cuweld_link_lowered_name(link, expression, &lowered);
  const char *log = cuweld_link_log(link);
  if (status == CUWELD_OK)
    assert(strcmp(lowered, wanted) == 0);
  else if (!strstr(log, "out of memory"))
    fputs(log, stderr);
  cuweld_link_free(link);
  return status;
}

static void *run_thread(void *size) {
  assert(make_link(*(unsigned *)size, 0) == CUWELD_OK);
  return NULL;
}

static void run_threads(void) {
  pthread_t threads[THREADS];
  unsigned sizes[THREADS] = {2, 3, 4, 2, 3, 4};
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, run_thread, &sizes[i]);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static int next_descriptor(void) {
  int fd = open("/dev/null", O_RDONLY);
  close(fd);
  return fd;
}

// A lock that stayed held would stop the next round.
static void run_out_of_memory(size_t no_cache, long most_rounds) {
  failing = 0;
  assert(make_link(2, no_cache) == CUWELD_OK);
  calls = 0;
  assert(make_link(2, no_cache) == CUWELD_OK);
  long total = calls, refused = 0;
  int descriptor = next_descriptor();
  for (failing = 1; failing <= total; failing += 1 + total / most_rounds) {
    calls = 0;
    cuweld_status status = make_link(2, no_cache);
    assert(status == CUWELD_OK || status == CUWELD_ERROR_MEMORY);
    refused += status == CUWELD_ERROR_MEMORY;
  }
  assert(refused > 0 && next_descriptor() == descriptor);
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "threads") == 0) {
    run_threads();
  } else {
    run_out_of_memory(0, 2000);
    run_out_of_memory(1, 30);
  }
  return 0;
}
