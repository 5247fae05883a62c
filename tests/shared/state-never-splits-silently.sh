#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

diamond
loader
main_of run_left run_right
g++ main.o -L. -lleft -lright -Wl,-rpath,. -o app
stops ./app
says libleft.so libright.so libbase.so 'would split'

stops ./loader +./libleft.so +./libright.so
says libright.so 'would split'
stops ./loader +./libbase.so +./libleft.so
says 'already running'

# One library that needs both mends it, though it has no device code.
host both <<<'int run_left(void), run_right(void); int run_both(void) { run_left(); return run_right(); }'
library both both.o -lleft -lright
works ./loader +./libboth.so run_both
one_image level left_sets right_reads

# The base outlives the plug-in whose image it uses.
works ./loader +./libleft.so run_left - +./libbase.so run_base
