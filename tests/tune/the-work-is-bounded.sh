#!/usr/bin/env bash
. "$(dirname "$0")/../support/tune.sh"

use_mock_gpu
write_model
hungry_kernels | whole step
g++ model.o step.o "${mock[@]}" -o app

for limit in 3 9; do
  rm -f runs
  echo x | READS_INPUT=1 succeeds cuweld tune --runs $limit ./app
  says "up to $limit times"
  [ "$(wc -l <runs)" -le $limit ]
done
fails cuweld tune --time 0.2s sleep 100
says '--time was up'

# The first variant is confirmed in run 20.
rm -rf tuned runs app.tuning
INTERRUPT_IN_RUN=6 fails env --default-signal=INT cuweld tune ./app
[ ! -e tuned ] && [ ! -e app.tuning ]
rm runs
INTERRUPT_IN_RUN=21 fails env --default-signal=INT cuweld tune ./app
says 'after 21 runs'
same "$(registers_of tuned/app)" 48
grep -q '"registers": 48' app.tuning

for mistake in '--runs 0' '--runs x' '--time soon' '--time -1' '--time 5x' '-o app' '-o a --in-place'; do
  # shellcheck disable=SC2086
  fails cuweld tune $mistake ./app
  says usage:
done
