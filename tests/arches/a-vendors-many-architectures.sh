#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

targets=()
for arch in 75 80 86 89 90 100 120; do targets+=("-gencode=arch=compute_$arch,code=sm_$arch"); done
dev "${targets[@]}"
ker
main_of run_ker
ar rcs libvendor.a dev.o
ar rcs libmine.a ker.o
for mine in ker.o libmine.a; do
  links_quietly main.o $mine libvendor.a
  has_registered 'image 1 sm_90'
done
