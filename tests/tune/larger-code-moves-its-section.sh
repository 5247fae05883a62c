#!/usr/bin/env bash
. "$(dirname "$0")/../support/tune.sh"

need patchelf strip
use_mock_gpu
write_model
hungry_kernels | dc step
gcc -c -x c -o zeros.o - <<<'char zeros[1 << 22]; __thread int mine; __attribute__((constructor)) static void check(void) { if (zeros[99]++ || mine++) __builtin_trap(); }'
tuning_for '"registers": 32, "loads": "cs"'

for linker in bfd gold lld mold; do
  need "ld.$linker"
  for form in -pie -no-pie; do
    cuweld --tuning step.tuning --compress-mode size g++ -fuse-ld=$linker $form model.o step.o zeros.o "${mock[@]}" -o app
    [[ $(readelf -SW app | grep -F ' .bss ') == *PROGBITS* ]] || die 'the section has not moved'
    for step in true strip 'patchelf --set-rpath /a/long/path'; do
      # shellcheck disable=SC2086
      succeeds $step app
      same "$(cat out)$(./app)" 'right with 32 registers'
    done
    same "$(registers_of app)" 32
  done
done
