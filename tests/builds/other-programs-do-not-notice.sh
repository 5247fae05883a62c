#!/usr/bin/env bash
. "$(dirname "$0")/../support/lib.sh"
need rustc valgrind

echo 'int puts(const char *); int main(void) { return puts("ran") < 0; }' >main.c
echo 'fn main() { println!("ran"); }' >main.rs
gcc -fsanitize=address main.c -o address
gcc -fsanitize=thread main.c -o thread
gcc -static main.c -o static
gcc main.c -o plain
# Under a wide random layout this ThreadSanitizer does not start, with or without cuweld.
programs=(./address 'setarch -R ./thread' ./static 'valgrind -q ./plain' 'rustc main.rs -o rust && ./rust')
# The loader is itself a 32-bit program that needs no 32-bit headers.
printf '.globl _start\n_start: mov $1, %%eax\nxor %%ebx, %%ebx\nint $0x80\n' >small.s
if [ -e /lib/ld-linux.so.2 ]; then
  gcc -m32 -nostdlib -pie small.s -o small
  programs+=('./small && echo ran')
fi
for program in "${programs[@]}"; do same "$(cuweld -O sh -c "$program" 2>&1)" ran; done

# AddressSanitizer accepts the hook whatever options the program and its environment give.
gcc -fsanitize=address main.c -x c - -o own <<<'const char *__asan_default_options(void) { return "detect_leaks=0"; }'
same "$(cuweld env ASAN_OPTIONS=abort_on_error=0 ./own 2>&1)" ran
same "$(cuweld printenv ASAN_OPTIONS)" "$(printenv ASAN_OPTIONS)"

# Packagers ship what ldd lists. A library that the user preloads stays in the list.
listed() { "$@" ldd ./plain | cut -d '(' -f 1; }
same "$(listed cuweld)" "$(listed)"
same "$(LD_PRELOAD=libm.so.6 listed cuweld)" "$(LD_PRELOAD=libm.so.6 listed)"
