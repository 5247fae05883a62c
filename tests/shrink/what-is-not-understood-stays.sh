#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

walker
all='sm80 sm90 ptx90 | '

# Code names one fatbin itself, in each way that a compiler has.
for style in '-fPIE -pie' '-fno-pie -no-pie' '-fPIE -pie -mcmodel=large' '-fno-pie -no-pie -mcmodel=large' '-c'; do
  read -ra options <<<"$style"
  for named in one two three; do
    # In an object, the relocation's own addend lies in the fatbin before, which is then left too.
    [[ $style != -c || $named = one ]] || continue
    gcc -O2 "${options[@]}" -DNAMED=$named walker.c -o app
    shrinks app small --gpu 90
    says 'left as they are' "own code may read it"
    if [ "$style" = -c ]; then cp small small.o && gcc small.o -o small; else smaller small app 500000; fi
    wanted=
    for name in one two three; do if [ $name = $named ]; then wanted+=$all; else wanted+='sm90 | '; fi; done
    same "$(./small)" "$wanted$all"
  done
done

# Code that names the section's start may walk all of it. mold defines that symbol, named or not.
need ld.mold
sed 's/\.nv_fatbin/__nv_relfatbin/; s/^int main/extern const unsigned __start___nv_relfatbin[];\n&/' walker.c >bounded.c
gcc -fuse-ld=mold bounded.c -o app
shrinks app small --gpu 90
same "$(./small)" 'sm90 | sm90 | sm90 | '
gcc -fuse-ld=mold -DNAMED=__start___nv_relfatbin bounded.c -o app
shrinks app small --gpu 90
cmp app small

# patch FILE OFFSET BYTES
patch() { printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }
patch one.fatbin 16 '\x40'  # An entry's kind
patch two.fatbin 60 '\x40' # One of its flags
gcc walker.c -o app
shrinks app small --gpu 90
says 'cuweld does not know'
same "$(./small)" "$all${all}sm90 | "

printf 'a stranger' >>two.fatbin
gcc walker.c -o app
shrinks app small
says 'the section .nv_fatbin is left as it is'
cmp app small

walker
gcc walker.c -o app
{ cat app; echo 'a payload'; } >appended
chmod +x appended
shrinks appended small --gpu 90
says 'keeps zeros'
same "$(size_of small) $(tail -c 10 small) $(./small)" "$(size_of appended) a payload sm90 | sm90 | sm90 | "

cp app other
patch other 18 '\x15' # PowerPC
shrinks other small
says 'a processor that cuweld does not know'
cmp other small

gcc walker.c -Wl,--emit-relocs -o app
shrinks app small
says '--emit-relocs'
cmp app small
