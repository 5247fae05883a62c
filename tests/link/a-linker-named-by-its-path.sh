#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

need clang lld
basics
for choice in --ld-path="$(command -v ld.gold)" --ld-path=ld.lld -fuse-ld="$(command -v ld.lld)"; do
  succeeds cuweld -v clang++ "$choice" main.o ker.o libdev.a -o app
  says "/ld.${choice##*.} "
  works ./app
done

succeeds cuweld ld.gold -shared ker.o libdev.a -L"$(dirname "$(g++ -print-file-name=libstdc++.so)")" \
  "$(g++ -print-file-name=crtbeginS.o)" -lc "$(g++ -print-file-name=crtendS.o)" -o libker.so
g++ main.o ./libker.so -o app
works ./app
