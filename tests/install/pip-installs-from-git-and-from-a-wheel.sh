#!/usr/bin/env bash
# One unoptimised build serves both ways: pip keeps the wheel that it makes from a git URL.
. "$(dirname "$0")/../support/install.sh"

need python3 cmake clang
[ -d "$CUWELD_TOOLS/wheel-builder" ] || skip "no scikit-build-core"
[ -x "$CUWELD_TOOLS/pip/nvidia/cu13/bin/nvlink" ] || skip "no pip toolkit"
version=$(cuweld --version)
leave_the_build_tree
first_example
publish_source
python3 -m venv --without-pip 'the env'
pip=(python3 -m pip --python 'the env/bin/python' --cache-dir "$PWD/pip-cache")

PYTHONPATH=$CUWELD_TOOLS/wheel-builder CFLAGS=-pipe SKBUILD_CMAKE_BUILD_TYPE=None \
  succeeds "${pip[@]}" install --no-index --no-build-isolation "git+$repository@$revision"
wheel=$(find pip-cache -name "cuweld-${version#cuweld }-py3-none-linux_*.whl")
ln -s "$CUWELD_TOOLS/pip/nvidia" 'the env'/lib/python3*/site-packages

# links_from PREFIX: with no variable to lead to a toolkit, NVIDIA's packages beside cuweld serve.
links_from() {
  local clean=(env -i "PATH=$PWD/$1/bin:/usr/bin:/bin" CUWELD_NO_CACHE=1)
  for compiler in g++ 'g++ -fuse-ld=gold' clang++; do
    rm -f app
    succeeds "${clean[@]}" cuweld -v make CXX="$compiler"
    says "in $(realpath "$CUWELD_TOOLS/pip/nvidia/cu13"), from nvcc on PATH"
    first_example_works ./app
  done
  succeeds "${clean[@]}" cuweld-nvcc --version
  says 'release 13.0'
  # No interpreter starts in a link.
  for program in "$1"/{bin/cuweld*,libexec/cuweld/*}; do same "$(head -c 4 "$program")" $'\177ELF'; done
}
links_from 'the env'
test -s 'the env/share/man/man1/cuweld.1'
grep -q LGPL 'the env'/lib/python3*/site-packages/cuweld-*.dist-info/licenses/packaging/copyright

printf 'cmake_minimum_required(VERSION 3.19)\nproject(user NONE)\nfind_package(cuweld REQUIRED)\n' >CMakeLists.txt
PATH="$PWD/the env/bin:$PATH" succeeds cmake -B b

succeeds "${pip[@]}" uninstall --yes cuweld
same "$(find 'the env' -type f -ipath '*cuweld*')" ''
succeeds "${pip[@]}" install --no-index --target target "$wheel"
ln -s "$CUWELD_TOOLS/pip/nvidia" target
links_from target
