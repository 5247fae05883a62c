#!/usr/bin/env bash
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

need python3 zstd xz bzip2
zip_up() { python3 -m zipfile -c "$@"; }
verdicts() { query '[.gpus[].verdict] | join(" ")' --gpu 80,90 "$1"; }
echo '__global__ void zeta() {} __global__ void alpha() {}' >old.cu
nvcc_memo old.o old.cu -c -Xcompiler -fPIC -gencode arch=compute_80,code=sm_80
mkdir -p lib info all
gcc -shared old.o -o lib/libé.so
echo '{}' >info/index.json

tar cf a.tar lib
for packer in gzip xz bzip2 zstd; do $packer <a.tar >a.$packer; done
tar cjf old-style.tar.bz2 info lib
cp a.zstd pkg-demo.tar.zst
zip_up demo.conda pkg-demo.tar.zst
tar czf nested.tgz demo.conda
gzip <old.o >object.gz
{ printf MZ; cat old.o; } >a.dll
{ printf 'any data'; cat old.o; } >weights.bin
ar rcS foreign.lib weights.bin
for file in a.tar a.{gzip,xz,bzip2,zstd} old-style.tar.bz2 demo.conda nested.tgz object.gz a.dll weights.bin foreign.lib; do
  cp "$file" all/file
  same "$file $(verdicts "$file") $(verdicts all)" "$file runs fails runs fails"
  succeeds cuweld shrink --in-place all
  says_not 'no device code'
done
same "$(query '[.kind, .files[].name]' demo.conda)" '["conda package","pkg-demo.tar.zst/lib/libé.so"]'

head -c 700 a.gzip >cut.gz
head -c 3000 a.tar >cut.tar
head -c $(($(LC_ALL=C grep -obUaP '\x50\xed\x55\xba' a.dll | head -n 1 | cut -d: -f1) + 200)) a.dll >cut.dll
printf '7z\xbc\xaf\x27\x1c\0\4' >a.7z
{ echo '#!/bin/sh'; cat a.xz; } >installer.sh
ar rcS a.deb a.xz
cat /bin/true a.xz >self-extracting
gzip <nested.tgz >one && zip_up two one && zip_up three two && zip_up deep.zip three
for file in cut.{gz,tar,dll} a.7z installer.sh a.deb self-extracting deep.zip; do
  cp "$file" all/file
  same "$file $(verdicts "$file") $(verdicts all)" "$file unknown unknown unknown unknown"
  cuweld inspect all >out 2>&1 || true
  says_not 'none with device code' 'no device code'
  succeeds cuweld inspect --gpu 80 --optional file all
done

printf '.section .rodata\n.incbin "old.o"\n' | gcc -shared -xassembler - -o data.so -z noexecstack
succeeds cuweld inspect data.so
says --embedded
cat /bin/true old.o >appended
for file in appended self-extracting; do
  succeeds cuweld inspect --summary $file
  says_not 'no device code'
done
