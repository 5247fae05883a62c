# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

programs cpu 0 12
programs cpu 12 4 100 # A newer compiler makes the PTX for sm_100
programs link 0 10
