#!/usr/bin/env bash
# A long folder is named once, files of one name stay apart, and objects without -dc are listed.
. "$(dirname "$0")/../support/modules.sh"

need jq
basics
echo '__global__ void alone() {} void run_alone() { alone<<<1, 1>>>(); }' >alone.cu
nvcc_memo alone.o alone.cu -c -arch=sm_80
deep="$PWD/a build tree/CMakeFiles/physics.dir"
mkdir -p "$deep"/{one,two}
cp ker.o "$deep/one/part.o"
cp alone.o "$deep/two/part.o"
cp libdev.a main.o "$deep"
ar rcs "$deep/libunused.a" alone.o
line=("$deep/main.o" "$deep/one/part.o" "$deep/two/part.o" "$deep/libdev.a" "$deep/libunused.a" -o app)

cuweld explain g++ "${line[@]}" >out
same "$(grep -cF "$deep" out)" 1
says 'one/part.o needs the device symbol' '  libdev.a(dev.o): sm_90' 'Built without -dc' '  two/part.o: sm_80, compute_80'
says_not libunused
cuweld explain --why twice g++ "${line[@]}" >out
same "$(grep -cF "$deep" out)" 1

cuweld explain --json g++ "${line[@]}" >plan
same "$(jq -r '.modules[0].name' plan)" "$deep/one/part.o"
same "$(jq -r '.without_dc[] | "\(.name) \(.targets[0])"' plan)" "$deep/two/part.o sm_80"

cuweld explain g++ main.o ker.o libdev.a -o app >out
says_not Folders 'without -dc'
