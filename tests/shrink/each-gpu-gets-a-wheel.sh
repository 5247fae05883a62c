#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

python3 -m pip --version >/dev/null 2>&1 || skip "no pip"
whole plain "${two_gpus[@]}"
mkdir -p tree/demo tree/demo-1.0+cu13.data/scripts
g++ -shared plain.o -L"$(cuda_lib)" -lcudart -Wl,-rpath,"$(cuda_lib)" -o tree/demo/libplain.so
echo 'echo hello' >tree/demo-1.0+cu13.data/scripts/hello
name() { echo "demo-1.0+cu13$1-py3-none-any.whl"; }
wheels make "$(name '')" tree

succeeds cuweld shrink -v --no-cache --each --gpu 'A100,86,9.0+PTX' "$(name '')" -o each
same "$(echo each/*)" "each/$(name .sm80) each/$(name .sm86) each/$(name .sm90ptx)"
same "$(grep -o 'packed [0-9]*' out | xargs)" 'packed 1 packed 2' # The two Amperes share their code
for wheel in each/*; do wheels check "$wheel"; done
succeeds python3 -m pip install --no-index --target site "each/$(name .sm90ptx)"
same "$(grep ^Version site/demo-1.0+cu13.sm90ptx.dist-info/METADATA | xargs)" 'Version: 1.0+cu13.sm90ptx Version: text'
same "$(entries site/demo/libplain.so .nv_fatbin)" 'compute_90 sm_90'
test -e site/bin/hello
! has_gpu || python3 -c 'import ctypes; assert ctypes.CDLL("site/demo/libplain.so").run_plain() == 42'

# A second run changes nothing, and one for fewer GPUs changes the label.
succeeds cuweld shrink --gpu 80,90 "$(name '')" -o .
succeeds cuweld shrink --gpu 80,90 "$(name .sm80.sm90)" -o again/
cmp "$(name .sm80.sm90)" again/*
succeeds cuweld shrink --gpu 80 --in-place again/*
same "$(echo again/*)" "again/$(name .sm80)"

# A name that is given decides, since pip wants the metadata to agree with it.
succeeds cuweld shrink --gpu 90 "$(name '')" -o "$(name .hopper)"
succeeds python3 -m pip install --no-index --target other "$(name .hopper)"
succeeds cuweld shrink --gpu 90 "$(name '')" -o "again/$(name '')"
says 'can be taken for the full wheel'
succeeds cuweld shrink --gpu 80,90 --each --keep-name "$(name '')" plain.o -o kept
says_not warning
same "$(echo kept/*/*)" "kept/sm_80/$(name '') kept/sm_80/plain.o kept/sm_90/$(name '') kept/sm_90/plain.o"
fails cuweld shrink --gpu 75,90 --each "$(name '')" -o some
same "$(echo some/*)" "some/$(name .sm90)"

for algorithm in sha384 sha512 sha3_256 blake2b blake2s; do
  wheels make any-1-py3-none-any.whl tree $algorithm
  succeeds cuweld shrink any-1-py3-none-any.whl
  same "$(wheels check shrunk/any-1-*)" $algorithm
  smaller shrunk/any-1-* any-1-*
done
wheels make many-1-py3-none-any.whl tree sha256 65600
succeeds cuweld shrink --gpu 90 many-1-*
wheels check shrunk/many-1+sm90-*
