#!/usr/bin/env bash
# The Python example builds under `cuweld pip install`, and loads.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
# The system's Python comes first, since it has setuptools and wheel with no download.
PATH=$build/bin:$CUDA_HOME/bin:/usr/bin:$PATH
need nvcc python3
python3 -c 'import setuptools, pip, wheel' 2>/dev/null || skip "no pip, setuptools or wheel"
cp -r "$root/examples/python" source
succeeds cuweld --arch 90 python3 -m pip install --no-index --no-build-isolation --no-cache-dir \
  --target site ./source
PYTHONPATH=site works python3 source/check.py
has_registered 'kernel _Z4walkPjj .*'
if has_gpu; then says 'step counts are right'; else says 'CUDA failed'; fi

# auditwheel gives the module a copy of the runtime, under a new name and run path, with patchelf.
packagers=$CUWELD_TOOLS/packagers
[ -d "$packagers/auditwheel" ] || { has_gpu && exit; skip 'no auditwheel'; }
succeeds cuweld --arch 90 python3 -m pip wheel --no-index --no-build-isolation --no-cache-dir -w plain ./source
PATH=$packagers/bin:$PATH PYTHONPATH=$packagers succeeds python3 -m auditwheel repair -w repaired plain/*.whl
python3 -m zipfile -e repaired/*.whl unpacked
ls unpacked/*.libs/libcudart-*
PYTHONPATH=unpacked works python3 source/check.py
has_registered 'kernel _Z4walkPjj .*'
