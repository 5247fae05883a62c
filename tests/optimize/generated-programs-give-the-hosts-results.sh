# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

programs cpu 0 8
programs cpu 8 2 100 # A newer compiler makes the PTX for sm_100
programs cpu 10 24 --small
