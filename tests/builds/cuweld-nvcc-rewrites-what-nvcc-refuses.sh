#!/usr/bin/env bash
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/modules.sh"

basics
echo 'int run_shared(void) { return 42; }' | gcc -shared -fPIC -xc - -o 'lib, one.so.1.2-rc1'
echo 'int constructed; __attribute__((constructor)) static void start(void) { constructed = 1; }' | host plug
ar rcs libplug.a plug.o
main_of run_ker run_shared
echo "main.o ker.o './lib, one.so.1.2-rc1'" >words
cuweld nvcc -arch=sm_90 @words -pthread -rdynamic -Wl,-rpath,'$ORIGIN/a b`id`;"it'"'"'s"' \
  -Xlinker --whole-archive libplug.a -Wl,--no-whole-archive libdev.a -o app
works ./app
succeeds readelf -dW --dyn-syms app
says '[$ORIGIN/a b`id`;"it'"'"'s"]' constructed
cuweld nvcc -arch=sm_90 -dlink @words dev.o -o link.o

# --arch counts where the line names no architecture, and the host compiler's files are nvcc's.
mkdir objects
cuweld --arch 80 -Xnvcc -DEXTRA=1 nvcc -g -Xcompiler --coverage,-gsplit-dwarf -x c -c - -o objects/a.o <<<'int a = EXTRA;'
ls objects/a.gcno objects/a.dwo
cuweld --arch 80,86 nvcc -dryrun -dc dev.cu 2>out
says 'ptxas -arch=sm_80' 'ptxas -arch=sm_86'
cuweld --arch 80 nvcc -arch=sm_90 main.o ker.o dev.o ./lib*.so.1.2-rc1 -o app
works ./app
has_registered 'image 1 sm_90'
