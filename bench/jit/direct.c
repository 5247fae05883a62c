// direct INCLUDE_OPTION CCCL_OPTION FILE.cu [OPTION]: the same through NVRTC and nvJitLink alone.
#include <nvJitLink.h>
#include <nvrtc.h>
#include <stdio.h>

static char source[1 << 16], ltoir[1 << 24], cubin[1 << 24];

static size_t compile(char **argv) {
  const char *options[] = {"-rdc=true", "-arch=compute_90", "-dlto", argv[1], argv[2], argv[4]};
  nvrtcProgram program = NULL;
  size_t size = 0;
  if (nvrtcCreateProgram(&program, source, argv[3], 0, NULL, NULL) ||
      nvrtcCompileProgram(program, argv[4] ? 6 : 5, options) || nvrtcGetLTOIRSize(program, &size) ||
      size > sizeof ltoir || nvrtcGetLTOIR(program, ltoir))
    size = 0;
  nvrtcDestroyProgram(&program);
  return size;
}

static size_t link_ltoir(size_t ltoir_size, const char *option) {
  const char *options[] = {"-arch=sm_90", "-lto", option};
  nvJitLinkHandle link = NULL;
  size_t size = 0;
  if (nvJitLinkCreate(&link, option ? 3 : 2, options) ||
      nvJitLinkAddData(link, NVJITLINK_INPUT_LTOIR, ltoir, ltoir_size, "source") ||
      nvJitLinkComplete(link) || nvJitLinkGetLinkedCubinSize(link, &size) || size > sizeof cubin ||
      nvJitLinkGetLinkedCubin(link, cubin))
    size = 0;
  nvJitLinkDestroy(&link);
  return size;
}

int main(int argc, char **argv) {
  FILE *file = argc > 3 ? fopen(argv[3], "r") : NULL;
  if (!file) return 2;
  size_t size = fread(source, 1, sizeof source - 1, file);
  fclose(file);
  if (size) size = compile(argv);
  if (size) size = link_ltoir(size, argv[4]);
  printf("%zu\n", size);
  return !size;
}
