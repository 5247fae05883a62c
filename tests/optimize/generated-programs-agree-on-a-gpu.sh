# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

need_gpu
# A program costs about 1.7 seconds of processor time, so the default takes half a minute on 14 cores.
programs gpu 0 "${CUWELD_PROGRAMS:-240}" "$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n 1 | tr -d .)"
