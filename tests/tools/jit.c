// jit WORD...: makes the calls of libcuweld that its words name, with floating-point traps on, then
// prints the log. The exit status is that of the last call.
#include <cuweld.h>

#include <fenv.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char **words;
static cuweld_link *job;
static char contents[1 << 22];

static int is(const char *word) { return *words && strcmp(*words, word) == 0 && words++; }

static const char *next(void) {
  if (!*words) abort();
  return *words++;
}

static size_t slurp(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) abort();
  size_t size = fread(contents, 1, sizeof contents - 1, file);
  contents[size] = 0;
  fclose(file);
  return size;
}

static void save(const char *path, const void *data, size_t size) {
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0) abort();
}

static cuweld_status add_source(int from_memory) {
  const char *path = next(), *options[16] = {0};
  for (size_t i = 0; i < 15 && *words && **words == '-'; i++) options[i] = next();
  if (!from_memory) return cuweld_link_add_source_file(job, path, options);
  slurp(path);
  return cuweld_link_add_source(job, path, contents, options);
}

// "128,1,0,1" gives the first fields of a cuweld_fft. A name may follow a colon.
static cuweld_status add_fft(void) {
  cuweld_fft fft = {.struct_size = sizeof fft};
  unsigned *fields[] = {
      &fft.size,      &fft.direction,           &fft.type,          &fft.precision, &fft.execution,
      &fft.real_mode, &fft.elements_per_thread, &fft.ffts_per_block};
  char *text = (char *)next();
  for (size_t i = 0; i < 8; i++) *fields[i] = (unsigned)strtoul(text + (*text == ','), &text, 10);
  if (*text == ':') fft.name = text + 1;
  const cuweld_fft_info *info = NULL;
  cuweld_status status = cuweld_link_add_fft(job, &fft, &info);
  if (status != CUWELD_OK) return status;
  printf("fft %s block %u,%u,%u shared %zu elements %u code %zu\n",
         info->function ? info->function : "(real)", info->block[0], info->block[1], info->block[2],
         info->shared_bytes, info->elements_per_thread, info->code_count);
  save("database.txt", info->database, strlen(info->database));
  return status;
}

static int show_library(struct dl_phdr_info *library, size_t size, void *data) {
  (void)size, (void)data;
  if (strstr(library->dlpi_name, "/libnvrtc") || strstr(library->dlpi_name, "/libnvJitLink") ||
      strstr(library->dlpi_name, "/libcufft"))
    printf("loaded %s\n", library->dlpi_name);
  return 0;
}

static cuweld_status finish(void) {
  cuweld_status status = cuweld_link_finish(job);
  if (status == CUWELD_OK) puts(cuweld_link_was_cached(job) ? "cache hit" : "cache miss");
  return status;
}

static cuweld_status get_code(int cubin) {
  const void *data = NULL;
  size_t size = 0;
  cuweld_status status =
      cubin ? cuweld_link_cubin(job, &data, &size) : cuweld_link_ltoir(job, NULL, &data, &size);
  const char *path = next();
  if (status == CUWELD_OK) save(path, data, size);
  return status;
}

static cuweld_status show_lowered(void) {
  const char *lowered = NULL;
  cuweld_status status = cuweld_link_lowered_name(job, next(), &lowered);
  if (status == CUWELD_OK) printf("lowered %s\n", lowered);
  return status;
}

static cuweld_status add_from_memory(int header) {
  const char *name = next();
  size_t size = slurp(header ? next() : name);
  cuweld_status status = header ? cuweld_link_add_header(job, name, contents)
                                : cuweld_link_add_data(job, name, contents, size);
  memset(contents, 0, size);
  return status;
}

static cuweld_status step(void) {
  if (is("source")) return add_source(0);
  if (is("text")) return add_source(1);
  if (is("header")) return add_from_memory(1);
  if (is("data")) return add_from_memory(0);
  if (is("name")) return cuweld_link_add_name(job, next());
  if (is("file")) return cuweld_link_add_file(job, next());
  if (is("require")) return cuweld_link_require(job, next());
  if (is("option")) return cuweld_link_add_option(job, next());
  if (is("fft")) return add_fft();
  if (is("finish")) return finish();
  if (is("cubin")) return get_code(1);
  if (is("ltoir")) return get_code(0);
  if (is("lowered")) return show_lowered();
  abort();
}

int main(int argc, char **argv) {
  (void)argc;
  words = argv + 1;
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  int traps = fegetexcept();
  cuweld_options options = {.struct_size = sizeof options};
  options.arch = is("arch") ? next() : "sm_90";
  job = cuweld_link_create(&options);
  cuweld_status status = CUWELD_OK;
  while (*words) status = step();
  fputs(cuweld_link_log(job), stdout);
  cuweld_link_free(job);
  dl_iterate_phdr(show_library, NULL);
  if (fegetexcept() != traps || fetestexcept(FE_ALL_EXCEPT)) abort();
  return (int)status;
}
