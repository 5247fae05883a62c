#!/usr/bin/env bash
# support/pages.py says which lines are commands. These are the files that they may name.
. "$(dirname "$0")/../support/inspect.sh"
# shellcheck source=tests/support/first-example.sh
. "$root/tests/support/first-example.sh"

need python3 gfortran
mkdir files
cd files
sample before.o -dc -arch=sm_90
sample after.o -dc -arch=sm_90 -DTILE=200
cp before.o sample.o
dc tiny -arch=sm_80 <<<'__global__ void tiny() {} int main() { tiny<<<1, 1>>>(); }'
cuweld g++ tiny.o -o app
first_example
cp "$root/examples/fortran-caller/main.f90" .
cat table.cu masses.cu >a.cu
touch b.cu
touch -d 2000-01-01 app
cd ..

# The pages say $CUDA_HOME/lib64, as NVIDIA's installer has it.
LIBRARY_PATH=$(cuda_lib)
export LIBRARY_PATH
pages() { python3 "$root/tests/support/pages.py" "$@"; }
pages "$root/README.md" "$root"/docs/*.md >out || { grep -v '^ran ' out; exit 1; }
says 'ran README.md: g++ main.o' 'ran build-systems.md: cuweld make' 'ran inspect.md: cuweld inspect --diff'

cat >wrong.md <<'END'
```sh
cuweld --wrong
```

    $ cuweld --version
    cuweld 99
END
fails pages wrong.md
says 'FAILED wrong.md: cuweld --wrong' 'did not print: cuweld 99'
