#!/usr/bin/env bash
. "$(dirname "$0")/../support/nvcc_libraries.sh"

use_toolkit 12.9
virtual_pair
base
library maker maker.o -L"$(cuda_lib)" -lcudart_static
library base base.o -L"$(cuda_lib)" -lcudart
use_toolkit 13.1
virtual_pair
sides

succeeds cuweld g++ main.o caller.o -L. -lmaker -Wl,-rpath,. -o app
says 'no function there can answer' 'by CUDA 13 and by CUDA 12'
registers ./app
apart make measure

main_of run_left
fails cuweld g++ main.o left.o -L. -lbase -L"$(cuda_lib)" -lcudart
says libbase.so 'calls the runtime of CUDA 12, and not 13'
