#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

# Each full disk is a small file system of its own.
if [ -z "${OWN_MOUNTS:-}" ] && unshare -rm true 2>/dev/null; then
  OWN_MOUNTS=1 unshare -rm bash "$root/tests/robust/a-full-disk.sh"
  exit
fi
app
dlink
mv made/* .

# Where that is not allowed, only the limit on a file's size is tried.
for blocks in 1 4; do
  rm -rf .cache
  (ulimit -f $blocks; fails dlink)
  says 'cuweld: error'
  leaves
done
[ -n "${OWN_MOUNTS:-}" ] || exit 0

# filling FOLDER OUTPUT COMMAND SIZE...: it fails cleanly until the folder is large enough.
filling() {
  local size results=
  for size in "${@:4}"; do
    rm -rf .cache/*
    mount -t tmpfs -o "size=$size" small "$1"
    if $3 2>out; then
      cmp "made/$2" "$2"
      rm "made/$2"
      results+=' right'
    else
      grep -qE 'No space left|cuweld: error' out || die "unclear: $(cat out)"
      results+=' refused'
    fi
    leaves
    same "$(find .cache -name '.cuweld-*')" ''
    umount "$1"
    $3
    cmp "made/$2" "$2"
    rm "made/$2"
  done
  xargs -n 1 <<<"$results" | uniq | xargs
}

mkdir -p .cache
same "$(filling tmp link.o dlink {4..40..4}k 1m)" 'refused right'
same "$(filling made link.o dlink 4k 1m)" 'refused right'
same "$(filling made app app 64k 8m)" 'refused right'
same "$(filling .cache link.o dlink 4k 8k 1m)" right
