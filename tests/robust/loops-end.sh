#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

echo @b >a
echo @./a >b
fails dlink @a
says 'response files name each other in a loop: a -> b -> ./a'

echo 'INPUT(-lb)' >liba.so
echo 'GROUP(liba.so)' >libb.so
fails app -L. -la
says 'linker scripts name each other in a loop'

# A thin archive that is its own member.
printf '!<thin>\n%-48s%-10s`\n' self.a/ 68 >self.a
dlink self.a
rm made/link.o
leaves

# Shared libraries may need each other, and the walk meets each once.
rm liba.so libb.so
solo
shared() { cuweld g++ -shared -Wl,--no-as-needed,-rpath,"$PWD" -L. -o "lib$1.so" "${@:2}"; }
shared a solo.o
shared b ker.o dev.o -la
shared a solo.o -lb
succeeds readelf -d liba.so
says '[libb.so]'
main_of run_ker run_solo
links main.o -L. -la -lb -Wl,-rpath,"$PWD"
