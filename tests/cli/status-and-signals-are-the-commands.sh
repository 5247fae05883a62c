#!/usr/bin/env bash
. "$(dirname "$0")/../support/lib.sh"

status=0
cuweld sh -c 'echo out; echo err >&2; exit 7' >stdout 2>stderr || status=$?
same "$status $(cat stdout) $(cat stderr)" "7 out err"

same "$(python3 -c 'import subprocess as s; print(s.call(["cuweld", "sh", "-c", "kill -TERM $$"]))')" -15

status=0
cuweld no-such-program 2>out || status=$?
same $status 127
says 'cannot run no-such-program'
