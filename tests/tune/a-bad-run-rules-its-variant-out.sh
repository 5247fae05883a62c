#!/usr/bin/env bash
. "$(dirname "$0")/../support/tune.sh"

use_mock_gpu
write_model
hungry_kernels | whole step
g++ model.o step.o "${mock[@]}" -o app

takes_second_best() {
  rm -rf tuned runs
  succeeds cuweld tune "$@" ./app
  same "$(registers_of tuned/app)" 40
}
AT_48=fail takes_second_best
says 'exited with status 3, so its variants are ruled out'
AT_48=resize takes_second_best
AT_48=hang takes_second_best
says 'did not end in time'
AT_48=wrong takes_second_best --check 'grep -q right && test -e runs'
says 'had a check that exited with status 1'

rm -rf tuned runs app.tuning
AT_48=slow succeeds cuweld tune ./app
says 'Nothing was gained'
for run in 1 2; do
  rm runs
  FAIL_IN_RUN=$run fails cuweld tune ./app
  says "exited with status 3 in run $run, so nothing is tuned" 'out of coffee'
done
fails cuweld tune --check false ./app
says 'nothing is tuned'
[ ! -e tuned ] && [ ! -e app.tuning ]
