#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
solo
ar rcs libsolo.a solo.o
host other <<<'int run_solo(void) { return 0; }'
mkdir both root
cp libsolo.a both
gcc -shared other.o -o both/libsolo.so
has_solo() { has_registered 'kernel _Z4soloPi 1'; }
lacks_solo() { ! grep solo registered || die "solo was linked"; }

for linker in "${linkers[@]}"; do
  line=(-fuse-ld="$linker" main.o ker.o libdev.a)
  links_quietly "${line[@]}" libsolo.a; lacks_solo
  links_quietly "${line[@]}" -Wl,--whole-archive libsolo.a -Wl,--no-whole-archive; has_solo
  links_quietly "${line[@]}" -Wl,--push-state,--whole-archive,--pop-state libsolo.a; lacks_solo
  links_quietly "${line[@]}" -u run_solo -Lboth -Wl,-rpath,both -lsolo; lacks_solo
  links_quietly "${line[@]}" -u run_solo -Lboth -Wl,-Bstatic -lsolo -Wl,-Bdynamic; has_solo
done

mkdir root/devices
mv libdev.a root/devices
ln -s /usr /lib /lib64 root
links_quietly --sysroot="$PWD/root" main.o ker.o -L=/devices -ldev
