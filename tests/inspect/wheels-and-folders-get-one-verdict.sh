#!/usr/bin/env bash
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

need python3
wheel() { (cd "$1" && python3 -m zipfile -c "../$2" ./*); }
echo '__global__ void zeta() {} __global__ void alpha() {}' >old.cu
echo '__global__ void beta() {}' >new.cu
nvcc_memo old.o old.cu -c -Xcompiler -fPIC -gencode arch=compute_80,code=sm_80
nvcc_memo new.o new.cu -c -Xcompiler -fPIC -arch=sm_80
mkdir -p tree/{pkg/deep,pkg-1.0.dist-info} dist
gcc -shared old.o -o tree/pkg/deep/libold.so.1
gcc -shared new.o -o tree/pkg/no-suffix
gcc -shared -xc /dev/null -o tree/pkg/host.so
echo 'Wheel-Version: 1.0' >tree/pkg-1.0.dist-info/WHEEL
echo '.version { color: red }' >tree/pkg/style.css
echo 'INPUT(libold.so.1)' >tree/pkg/libscript.so
wheel tree dist/pkg.whl
ln -s deep/libold.so.1 tree/pkg/alias.so
ln -s .. tree/pkg/loop
ln -s .. tree/up

for package in tree dist/pkg.whl dist; do
  succeeds cuweld inspect --gpu A100,86 $package
  says '2 with device code' 'verdict: runs on sm_80, sm_86' '3 native code'
  fails cuweld inspect --gpu 80,H100 $package
  same "$(grep -c 'verdict:' out) $(grep -c error: out)" '1 1'
  says 'verdict: DOES NOT RUN on sm_90; runs on sm_80' 'libold.so.1 has only sm_80'
  same "$(grep -o 'NOT AT ALL .*()' out | awk '{print $5}' | xargs)" 'alpha() zeta()'
  same "$(query '[.gpus[].ok, (.files[].gpus[1].verdict)]' --gpu 80,90 $package)" '[true,false,"fails","runs"]'
  succeeds cuweld inspect --gpu 90 --optional 'libold*' $package
  says '2 kernels meant for other GPUs'
  fails cuweld inspect --gpu 90 --optional zeta $package
done
same "$(query '[.kind, .files[].name]' dist/pkg.whl)" '["wheel","pkg/deep/libold.so.1","pkg/no-suffix"]'
succeeds cuweld inspect dist/pkg.whl
says 'dist/pkg.whl(pkg/no-suffix): shared library' 'beta()'

# What cannot be read never passes.
unchecked() {
  fails cuweld inspect --gpu 80 "$1"
  says 'verdict: COULD NOT BE CHECKED for sm_80' "$2"
  same "$(query '.gpus[0].ok' --gpu 80 "$1")" false
}
head -c 5000 dist/pkg.whl >cut.whl
unchecked cut.whl 'could not be read'
mkdir cut blank packed empty
head -c 5000 tree/pkg/no-suffix >cut/lib.so
head -c 5000 /dev/zero >blank/lib.so
gzip <new.o | head -c 300 >packed/kernels.fatbin.gz
for folder in cut blank packed; do
  cp new.o $folder
  wheel $folder $folder.whl
  for package in $folder $folder.whl; do unchecked "$package" 'could not be checked'; done
done
succeeds cuweld inspect --gpu 80 empty
says 'no kernel was found'
says_not 'runs on'
