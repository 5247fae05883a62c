# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

programs cpu 0 10
programs cpu 10 3 100 # A newer compiler makes the PTX for sm_100
programs cpu 13 30 --small
