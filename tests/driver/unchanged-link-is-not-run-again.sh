#!/usr/bin/env bash
# A command with .cu files reuses its last output only if everything that the link reads is the same.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need nvcc
echo '__global__ void k() {}' >k.cu
echo 'int value(void); int main(void) { return value() + OFFSET; }' >main.c
mkdir first second
library() { echo "int value(void) { return $2; }" | gcc -c -x c - -o "$1/v.o" && ar "${3:-rcs}" "$1/libv.a" "$1/v.o"; }
# gives STATUS reused|linked OPTION...
gives() {
  local status=0
  succeeds cuweld -v --arch 90 gcc -DOFFSET=0 main.c k.cu -Lfirst -Lsecond -lv -o app "${@:3}"
  if [ "$2" = reused ]; then says 'app: from the cache'; else says_not 'app: from the cache'; fi
  ./app || status=$?
  same $status "$1"
}

library second 1
gives 1 linked
mv app expected
gives 1 reused
cmp app expected

library second 2
gives 2 linked
library first 3
gives 3 linked
sed -i 's/OFFSET/10/' main.c
gives 13 linked
gives 13 linked -s
CUWELD_NO_CACHE=1 gives 13 linked -s

for _ in 1 2; do
  gives 13 linked -Wl,-Map=map
  rm map
  gives 13 linked -Wl,-z,unheard-of
  says 'unheard-of ignored'
done

rm first/libv.a
library first 4 rcsT
gives 14 linked
echo 'int value(void) { return 5; }' | gcc -c -x c - -o first/v.o
gives 15 linked
