#!/usr/bin/env bash
# The package is unpacked and not installed, so that the test leaves the system alone.
. "$(dirname "$0")/../support/install.sh"

need cpack dpkg-shlibdeps file
[ -e "$build/CPackConfig.cmake" ] || skip "no CMake build tree"
version=$(cuweld --version)
leave_the_build_tree
succeeds cpack --config "$build/CPackConfig.cmake" -B "$PWD/packages"
deb=packages/cuweld_${version#cuweld }_$(dpkg --print-architecture).deb
dpkg-deb --extract "$deb" system

# Each library that a packaged file loads comes from a package that it depends on.
dpkg-deb --field "$deb" Depends | tr , '\n' | awk '{ print $1 }' >depends
grep -qx binutils depends
xargs dpkg --listfiles <depends >provided
needed=$(readelf -d system/usr/bin/cuweld system/usr/lib/libcuweld.so | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p')
[[ $needed == *libzstd* ]]
for library in $needed "$(grep -aoE 'libzip\.so\.[0-9]+' system/usr/bin/cuweld | sort -u)"; do grep -q "/$library$" provided || die "nothing provides $library"; done

for file in bin/cuweld-nvcc libexec/cuweld/{real-ld,ld.lld} include/cuweld.h lib/pkgconfig/cuweld.pc \
  lib/cmake/cuweld/cuweldConfig.cmake share/man/{man1/cuweld.1,man3/libcuweld.3} \
  share/bash-completion/completions/cuweld share/zsh/vendor-completions/_cuweld; do
  test -s "system/usr/$file" || die "no $file"
done
grep -q 'libcsv.*LGPL' system/usr/share/doc/cuweld/copyright

first_example
PATH=$PWD/system/usr/bin:$PATH succeeds cuweld make
first_example_works ./app
