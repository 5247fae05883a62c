#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

# Other users need a copy of cuweld and its tools that they can reach.
cp "$build/bin/cuweld" .
mkdir -p kit/bin kit/lib
cp -p "$CUDA_HOME/bin/nvlink" kit/bin
cp -p "$(cuda_lib)/libcudadevrt.a" kit/lib
chmod -R a+rX .
chmod 777 tmp made
mkdir -m 2770 .cache
[ "$(id -u)" != 0 ] || chgrp 4000 .cache
link_as() { succeeds as_user "$1" ./cuweld -v --cuda-home "$2" dlink ker.o libdev.a -o "made/$1.o"; }

(umask 077; link_as 4001 kit)
same "$(stat -c %a "$(entries)" .cache/cuweld-ledger .cache/?? | xargs)" '660 660 2770'

# Another machine has the same toolkit in another place.
mv kit elsewhere
link_as 4002 elsewhere
says 'from the cache'
same "$(cache_says '[.hits, .misses]')" '[1,1]'

# A read-only cache still gives hits, and a miss in it is no error.
chmod -R a-w .cache
before=$(find .cache -printf '%p %T@\n')
link_as 4003 elsewhere
says 'from the cache'
touch elsewhere/bin/nvlink
link_as 4004 elsewhere
says 'cannot write to the cache'
[ "$(id -u)" != 0 ] || same "$(find .cache -printf '%p %T@\n')" "$before"
for user in 4002 4003 4004; do cmp made/4001.o made/$user.o; done
fails as_user 4003 ./cuweld cache --clear
says 'cannot remove'
chmod -R u+w .cache
