// generate SM: writes gemm.ltoir, cholesky.ltoir and cusolverdx.fatbin, for that GPU and newer
// ones.
#include "generate.h"

static void save(void *context, const char *name, const void *code, size_t size) {
  (void)context;
  FILE *file = fopen(name, "wb");
  if (file && fwrite(code, 1, size, file) == size && fclose(file) == 0) return;
  perror(name);
  exit(1);
}

int main(int argc, char **argv) {
  int sm = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
  if (!sm) return puts("usage: generate SM, such as 90"), 2;
  generate_gemm(sm, save, NULL);
  generate_cholesky(sm, save, NULL);
}
