#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

basics
loader
host one <<<'int run_ker(void); int run_one(void) { return run_ker(); }'
host two <<<'int run_ker(void); int run_two(void) { return run_ker(); }'
library one one.o ker.o dev.o
library two two.o ker.o dev.o
works ./loader +./libone.so +./libtwo.so run_two - run_one +./libtwo.so run_two

main_of run_one run_two
for order in '-lone -ltwo' '-ltwo -lone'; do
  # shellcheck disable=SC2086
  program main.o $order
  has_registered 'kernel _Z3kerPi 1' 'kernel _Z3kerPi 2'
done

# Where cuweld has a module to link, it tells of the two copies.
solo
main_of run_one run_two run_solo
program main.o solo.o -lone -ltwo
says 'note:' 'own copy' '`bias`'
