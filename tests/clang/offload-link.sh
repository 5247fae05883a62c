#!/usr/bin/env bash
# Under `clang++ --offload-link`, cuweld takes the place of clang's device link where it can.
. "$(dirname "$0")/../support/lib.sh"
. "$root/tests/support/clang.sh"

write_mixed_sources
for version in 19 22; do
  use_clang $version
  for name in main part leaf; do clang_dc new $name.cu $name.o; done
  clang_dc new leaf.cu leaf-bitcode.o -foffload-lto
  nvcc_memo part-nvcc.o part.cu -dc -arch=sm_90 -Xcompiler -fPIC
  line=("$clang" --offload-link --cuda-path=kit -w -Lkit/lib64 -lcudart "-Wl,-rpath,$PWD/kit/lib64" -o app)
  fails "${line[@]}" main.o part-nvcc.o leaf.o
  succeeds cuweld "${line[@]}" main.o part-nvcc.o leaf.o
  mixed_program_works ./app
  succeeds "${line[@]}" -B"$build/libexec/cuweld" main.o part-nvcc.o leaf.o
  mixed_program_works ./app
  succeeds cuweld explain "${line[@]}" main.o part-nvcc.o leaf.o
  says part-nvcc.o leaf.o

  # Bitcode, or an option for clang's device link, leaves that link to clang, and there is no second.
  # clang 19 may take its ptxas and its nvlink from two toolkits, which breaks a link of bitcode.
  lines=('main.o part.o leaf.o -Xoffload-linker --verbose')
  [ $version = 19 ] || lines+=('main.o part.o leaf-bitcode.o')
  for more in "${lines[@]}"; do
    # shellcheck disable=SC2086
    succeeds cuweld -v "${line[@]}" $more
    says 'clang-linker-wrapper must'
    succeeds cuweld inspect --json app
    same "$(grep -o '"role": *"[a-z]*"' out | tr -d ' ' | sort -u)" '"role":"whole"'
  done
done
