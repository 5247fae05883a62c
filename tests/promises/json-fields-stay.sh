#!/usr/bin/env bash
# json-fields.txt is a promise: add to it, and never take from it.
. "$(dirname "$0")/../support/inspect.sh"

need jq
# fields NAME COMMAND...: each field of the command's JSON, alone and with the type of its value.
fields() {
  { "${@:2}" 2>/dev/null || true; } | jq -r --arg name "$1" 'paths as $path |
    "\($name) \($path | map(if type == "number" then "[]" else ".\(.)" end) | join(""))" +
    ("", " \(getpath($path) | type)")'
}
messages() { { "$@" >/dev/null; } 2>&1; }

sample before.o -dc -arch=sm_90
sample after.o -dc -arch=sm_90 -DTILE=200
first
second -arch=sm_90
ar rcs libsecond.a second.o
dc needy <<'END'
__device__ int absent();
__global__ void needy(int *out) { *out = absent(); }
END
link_with_host lost.so -shared first.o second.o

{
  fields inspect cuweld inspect --json needy.o libsecond.a
  fields inspect cuweld inspect --json --kernel floats before.o
  fields inspect cuweld inspect --json --gpu 90 lost.so libsecond.a
  fields inspect cuweld inspect --json --diff before.o after.o
  fields explain cuweld explain --json g++ main.o first.o libsecond.a -o app
  fields explain cuweld explain --json g++ -shared needy.o -o needy.so
  fields doctor cuweld doctor --json no-such-compiler
  cuweld dlink first.o libsecond.a -o link.o
  fields cache cuweld cache --json
  fields diagnostic messages cuweld --diagnostics-format=json dlink --cuda-home . first.o -o link.o
} | sort -u >found
lacking=$(sort "$root/tests/promises/json-fields.txt" | comm -23 - found)
same "$lacking" ''
