# shellcheck shell=bash
# For the tests of shared libraries that cuweld did not link.
# shellcheck source=tests/support/stands.sh
. "$(dirname "${BASH_SOURCE[0]}")/stands.sh"

# nvccs NAME OBJECT... [-- WORD...]: links libNAME.so as nvcc does, with the shared runtime unless
# the words name another. Its device link is left in NAME-link.o.
nvccs() {
  local name=$1 objects=()
  while shift && [ $# -gt 0 ] && [ "$1" != -- ]; do objects+=("$1"); done
  dlink "$name-link.o" "${objects[@]}"
  relinks "$name" "${objects[@]}" "${@:2}"
}

# relinks NAME WORD...: runs only that library's host link, with the NAME-link.o that is there.
relinks() { whole_line -shared -Wl,--as-needed "${@:2}" "$1-link.o" -o "lib$1.so" && "${line[@]}"; }

# image_of NAME: prints the number of the image that the kernel was last registered with.
image_of() { awk -v name="$1" '$1 == "kernel" && index($2, name) { image = $3 } END { print image }' registered; }
# apart NAME NAME: checks that two kernels are in different images.
apart() { [ "$(image_of "$1")" != "$(image_of "$2")" ] || { cat registered >&2; die "$1 and $2 share an image"; }; }
