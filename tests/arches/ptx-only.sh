#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

main_of run_ker
dev -arch=compute_80
ker -arch=compute_80
ar rcs libdev.a dev.o
links_quietly main.o ker.o libdev.a
has_registered 'image 1 sm_80' # On a newer GPU the driver links the PTX again

fails cuweld g++ main.o ker.o
says 'device function `twice(int)` is undefined' 'kernel `ker(int*)` in ker.o'
