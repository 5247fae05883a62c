#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

need lld mold gfortran llvm-ar
solo
host main <<<'int main(void) { return 0; }'
ar rcs libsolo.a solo.o
host other <<<'int run_solo(void) { return 0; }'
gcc -shared other.o -o libsolo.so
takes() { links main.o "$@"; has_registered 'kernel _Z4soloPi 1'; }
takes -fuse-ld=lld '-Wl,--undefined-glob=run_*' libsolo.a
takes -fuse-ld=gold -Wl,--export-dynamic-symbol=run_solo libsolo.a
takes -Wl,--whole-arch libsolo.a -Wl,-no-whole-arch
takes -Wl,--require-def,run_solo libsolo.a
takes -u run_solo -L. -Wl,-a,archive -lsolo -Wl,-a,default
llvm-ar --format=bsd rcs libbsd.a solo.o
for linker in lld mold; do takes -fuse-ld=$linker -u run_solo libbsd.a; done
cuweld dlink libbsd.a -o link.o
succeeds nm link.o
says __cudaRegisterLinkedBinary

# A value is no input, even if a file has its name.
cp solo.o 2
cuweld ld.lld --threads 2 -shared other.o -o plain.so
cuweld ld.lld --threads 2 -shared solo.o -o lib.so 2>/dev/null
! grep -q nv_fatbin plain.so || die "the value was linked"

# A plain `ld` may be any linker. lld takes a member from an archive that it has passed.
mkdir copied
cp "$(realpath "$(command -v ld.mold)")" copied/ld
host user <<<'int run_solo(void); int use(void) { return run_solo(); }'
takes -Bcopied libsolo.a user.o -L. -lsolo

printf 'common /big/ a(100000)\nif (a(1) /= 2.0) stop 1\nend\n' >common.f90
printf 'block data\ncommon /big/ a(100000)\ndata a(1)/2.0/\nend\nsubroutine go()\ncall run_solo()\nend\n' >data.f90
gfortran -mcmodel=medium -fno-underscoring -c common.f90 data.f90
ar rcs libdata.a data.o solo.o
cuweld gfortran common.o libdata.a -o app
./app

dc hooks -Xcompiler -flto,-ffat-lto-objects <<<'__attribute__((used, section("alto_hooks"))) int hook; __global__ void k() {}'
links main.o hooks.o
succeeds readelf -SW app
says alto_hooks
