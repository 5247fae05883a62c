#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

need python3 strace
whole plain "${two_gpus[@]}"
whole other -gencode arch=compute_120,code=sm_120
mkdir -p tree/demo cache
g++ -shared plain.o -o tree/demo/libplain.so
cp tree/demo/libplain.so tree/demo/libtwin.so
cp plain.o other.o tree/demo
{ printf MZ; cat plain.o; } >tree/demo/plain.dll
wheels make demo-1-py3-none-any.whl tree sha512
cp tree/demo/libplain.so cache/outside.so
site=env/lib/site-packages
python3 -m zipfile -e demo-1-*.whl cache/demo
attribute() { python3 -c 'import os, sys; print(os.getxattr(sys.argv[1], "user.origin").decode())' "$1"; }
python3 -c 'import os; os.setxattr("cache/demo/demo/libplain.so", "user.origin", b"pip")' 2>/dev/null && has_attributes=1
chmod 550 cache/demo/demo/libplain.so
ln -f cache/demo/demo/lib{plain,twin}.so
cp -a cache cache.before
install_env() {
  rm -rf env
  mkdir -p env/lib
  cp -al cache/demo $site
  ln -s libplain.so $site/demo/alias.so
  ln -s "$PWD/cache/outside.so" env/outside.so
}

install_env
fails cuweld shrink env
says 'only with --in-place'
fails cuweld shrink --gpu 75 --in-place env
diff -r $site/demo-1.dist-info cache/demo/demo-1.dist-info
succeeds cuweld shrink --gpu 90 --in-place env
says 'other.o has no code for sm_90, and is left as it is' 'plain.dll has device code' 'outside.so is a link that leads out'
wheels check env
diff -r cache cache.before
same "$(entries $site/demo/alias.so .nv_fatbin) $(entries $site/demo/plain.o .nv_fatbin)" 'sm_90 sm_90'
[ -L $site/demo/alias.so ] && [ -L env/outside.so ]
[ $site/demo/libplain.so -ef $site/demo/libtwin.so ]
same "$(stat -c %a $site/demo/libplain.so)" 550
[ -z "${has_attributes:-}" ] || same "$(attribute $site/demo/libplain.so)" pip
cp -a env finished
succeeds cuweld shrink --gpu 90 --in-place env
says 'env: ' 'unchanged'

# A kill at each rename in turn, and then a second run.
for ((count = 1; ; count++)); do
  install_env
  status=0 # LeakSanitizer cannot run under strace.
  (ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e inject='/rename:signal=KILL:when='$count \
    cuweld shrink -j1 --no-cache --gpu 90 --in-place env) >/dev/null 2>&1 || status=$?
  [ $status != 0 ] || break
  same $status 137
  for file in libplain.so libtwin.so plain.o; do cmp -s {$site,tree}/demo/$file || cmp {env,finished}/lib/site-packages/demo/$file; done
  succeeds cuweld shrink --gpu 90 --in-place env
  diff -r env finished
done 2>/dev/null
((count > 9))

# Runs for single files take turns at RECORD.
install_env
printf '%s\n' $site/demo/{libplain.so,libtwin.so,plain.o} | succeeds xargs -P3 -n1 cuweld shrink --gpu 90 --in-place
diff -r env finished

# RECORD may lie above what is named. It does not come to vouch for a file that did not match it.
install_env
rm $site/demo/plain.o
{ cat plain.o; head -c 8 /dev/zero; } >$site/demo/plain.o
succeeds cuweld shrink --gpu 90 --in-place $site/demo/libplain.so $site/demo $site
says 'plain.o did not match its row'
cp plain.o $site/demo
wheels check env
