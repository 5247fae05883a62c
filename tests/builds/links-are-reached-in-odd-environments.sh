#!/usr/bin/env bash
# Each build here prints what it prints without cuweld, and its links are still reached.
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/modules.sh"
need make clang++

basics
line='main.o ker.o dev.o -o app'
# reached COMMAND...: under cuweld it makes a working ./app, and says nothing.
reached() {
  rm -f app
  succeeds cuweld "$@"
  same "$(cat out)" ''
  works ./app
}

# make and the shell expand the dollar sign in LD_PRELOAD. clang has no other way to cuweld.
printf 'PLATFORM = linux\nexport LD_PRELOAD += libm.so.6\nall:\n\t@$(MAKE) -s app\napp:\n\t@clang++ %s\n' "$line" >Makefile
reached make -s
reached sh -c 'eval "LD_PRELOAD=$LD_PRELOAD:libm.so.6 clang++ '"$line"'"'
reached env LD_PRELOAD=libm.so.6 sh -c "g++ $line"

# A sandbox may not see the hook, so it does not get it. A copy of env stands for one.
cp "$(command -v env)" bwrap
same "$(LD_PRELOAD=libm.so.6 cuweld ./bwrap printenv LD_PRELOAD)" libm.so.6
for compiler in g++ clang++; do reached ./bwrap sh -c "$compiler $line"; done
cp bwrap unshare
same "$(cuweld ./unshare printenv LD_PRELOAD)" "$(cuweld printenv LD_PRELOAD)"
if unshare -rm true 2>/dev/null; then
  same "$(cuweld unshare -rm sh -c 'mount -t tmpfs none "$0" && gcc -dumpversion' "$build" 2>&1)" "$(gcc -dumpversion)"
fi

# A name that ends in -ld makes no linker, but a linker may have one.
cp "$(command -v sha1sum)" sum-ld
same "$(cuweld sh -c './sum-ld ker.o' 2>&1)" "$(sha1sum ker.o)"
cp "$(command -v ld.bfd)" our-ld
reached sh -c "clang++ --ld-path=./our-ld $line"

# CMake learns its linker from the first line of -Wl,-v that starts with a linker's path. That holds
# for a statically linked one too, which loads no hook.
mkdir static
gcc -static -x c - -o static/ld <<END
int unsetenv(const char *), execv(const char *, char **);
int main(int argc, char **argv) { return unsetenv("LD_PRELOAD") | execv("$(command -v ld.bfd)", argv); }
END
linker_shown() { "$@" 2>&1 | awk '$1 ~ /\/ld(\.[a-z]+)?$/ && !found++ { print $1 }'; }
gcc -x c -c - -o empty.o <<<'int main(void) { return 0; }'
for option in -fuse-ld=bfd -Bstatic/; do
  wanted=$(linker_shown gcc "$option" -Wl,-v empty.o)
  [ -n "$wanted" ]
  same "$(linker_shown cuweld gcc "$option" -Wl,-v empty.o)" "$wanted"
  succeeds cuweld sh -c "g++ $option -Wl,-v $line"
  works ./app
done
