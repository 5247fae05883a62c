// ours FILE.cu [OPTION]: compiles and links a source for sm_90 with libcuweld.
#include <cuweld.h>

#include <stdio.h>

int main(int argc, char **argv) {
  if (argc < 2) return 2;
  const void *cubin = NULL;
  size_t size = 0;
  cuweld_link *link =
      cuweld_link_create(&(cuweld_options){sizeof(cuweld_options), .arch = "sm_90"});
  cuweld_link_add_source_file(link, argv[1], (const char *[]){argv[2], NULL});
  if (argv[2]) cuweld_link_add_option(link, argv[2]);
  cuweld_link_finish(link);
  cuweld_status status = cuweld_link_cubin(link, &cubin, &size);
  printf("%s%zu\n", cuweld_link_log(link), size);
  cuweld_link_free(link);
  return (int)status;
}
