#!/usr/bin/env bash
. "$(dirname "$0")/../support/lib.sh"
need nvcc

echo 'int main() { return 0; }' | tee a.cu >a.cpp
echo 'int other;' >b.cpp
mkdir -p {cu,cpp}/sub
for kind in cu cpp; do
  cd $kind
  line=(cuweld --arch 90 g++ -std=c++11 -g -gsplit-dwarf --coverage "../a.$kind")
  "${line[@]}" -c -o sub/object.o
  cuweld g++ --coverage sub/object.o -o from-object
  "${line[@]}" ../b.cpp -o sub/app
  ./from-object
  sub/app
  find . -type f | sort >../$kind.txt
  cd ..
done
diff cpp.txt cu.txt
grep -q sub/app-a.gcda cu.txt
