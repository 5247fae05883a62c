#!/usr/bin/env bash
# Each line runs twice in the same folder, without and with cuweld in front of the shell that runs it,
# and once more with cuweld in front of its first word. Status, output and files must be the same.
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/modules.sh"

need clang gfortran lld mold aarch64-linux-gnu-gcc qemu-aarch64
mkdir start
(cd start
  echo 'int f(void); int main(void) { return f(); }' >m.c
  printf '#ifndef V\n#define V 1\n#endif\nint f(void) { return V; }\n' >f.c
  echo 'void _start(void) { for (;;) {} }' >s.c
  echo 'end' >p.f90
  gcc -fPIC -c m.c f.c s.c
  gcc -m32 -c s.c -o s32.o
  aarch64-linux-gnu-gcc -c s.c -o arm.o
  ar rcs libf.a f.o
  llvm-ar --format=bsd rcs libbsd.a f.o
  echo 'm.o f.o -o fromfile' >line.rsp
  echo 'INPUT(f.o)' >libscript.so
  echo '{ global: f; local: *; };' >f.map
  echo old >old && ln old twin && ln -s absent dangling && ln -s /proc/self/fd/1 stdout
  mkdir bin 'a b'
  printf '#!/bin/sh\necho "$#" >ran\nexec /usr/bin/ld "$@"\n' >bin/ld
  chmod +x bin/ld)

lines=()
for compiler in gcc clang; do
  for linker in "${linkers[@]}"; do
    for rest in 'm.o libf.a' 'm.o -o old' '-shared f.o -Wl,--version-script=f.map -o libx.so' 'm.o f.o -o dangling' \
      'm.o -L. -lscript -Wl,-Map=map' '-r -nostdlib m.o f.o -o r.o' 'm.o libbsd.a' 'm.o -lcurl_absent' \
      'm.o f.o -Wl,--no-such-option' @line.rsp; do
      lines+=("$compiler -fuse-ld=$linker $rest")
    done
  done
  lines+=("$compiler -c f.c @<(echo -DV=2)" "$compiler m.o f.o -Wl,@<(echo -s)" "$compiler -Bbin m.o f.o"
    "$compiler -print-prog-name=ld" "$compiler -Wl,--version" "$compiler -Wl,-v m.o f.o" "$compiler -x c - f.o <m.c" "$compiler -static m.o f.o"
    "$compiler m.o f.o -o 'a b/c d'" "$compiler m.o f.o -o /dev/null" "$compiler m.o f.o -o absent/app"
    "$compiler -m32 -nostdlib s32.o" "$compiler -g -c f.c -frecord-gcc-switches" "$compiler -E -dM -x c /dev/null")
done
lines+=('clang -c f.c -frecord-command-line' 'clang -c f.c -g -grecord-command-line -Bbin --ld-path=bin/ld'
  'clang -frecord-command-line m.c f.c' 'clang --target=aarch64-linux-gnu -nostdlib s.c' 'clang -### m.o f.o'
  'clang --ld-path=/no/such/ld m.o f.o' 'clang -fuse-ld=none m.o f.o' 'clang --ld-path=bin/ld m.o f.o'
  'env PATH="$PWD/bin:$PATH" clang m.o f.o' 'clang -fuse-ld=lld -flto m.c f.c' 'clang -fuse-ld=lld m.o f.o -Wl,@<(echo -s)'
  'aarch64-linux-gnu-gcc m.c f.c' 'aarch64-linux-gnu-gcc -print-prog-name=ld' 'aarch64-linux-gnu-ld -r arm.o -o r.o'
  'sh -c "aarch64-linux-gnu-gcc m.c f.c && qemu-aarch64 -L /usr/aarch64-linux-gnu a.out"'
  'gfortran p.f90' 'ld s.o' 'ld -V' 'ld' 'ld.lld --threads 2 s.o' 'ld.lld -m elf_x86_64 @<(echo s.o)' 'ld @<(echo s.o)' 'ld s.o -o stdout'
  'mold s.o' 'ld.gold -m elf_i386 s32.o' 'ar t libf.a')

outcome() {
  rm -rf run && cp -a start run
  (cd run; status=0; "$@" >../printed 2>../said || status=$?; echo "status $status"
    sha1sum <../printed; sed -E 's,/tmp/[^ :"]*,TMP,g' ../said
    find . -type f -exec sha1sum {} + | sort -k2; find . -printf '%p %y %m %n %l\n' | sort)
}
[ ${#lines[@]} -ge 100 ]
for line in "${lines[@]}"; do
  outcome bash -c "$line" >plain
  diff plain <(outcome cuweld bash -c "$line") || die "under cuweld bash: $line"
  diff plain <(outcome bash -c "cuweld $line") || die "cuweld $line"
done
