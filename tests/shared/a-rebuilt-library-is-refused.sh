#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

diamond
main_of run_left run_base
program main.o -lleft -lbase

host extra <<<'int extra;'
library base base.o extra.o # Its device code is the same
works ./app

base -DSTART=1
library base base.o
stops ./app
says 'libbase.so was rebuilt' libleft.so
fails cuweld g++ main.o -L. -lleft -lbase
says 'libbase.so was rebuilt' 'link ./libleft.so again'

library left left.o -lbase
works ./app
