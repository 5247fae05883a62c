# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

need python3
CUWELD_BUILD=$build "$root/tests/optimize/support/rules.py"
