#!/usr/bin/env bash
# Meson links -dc objects under cuweld, in a program and in a shared library.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need meson ninja
kernel_archive
cat >meson.build <<'EOF'
project('app', 'c')
executable('app', 'main.c', objects: ['table.o', 'use.o'])
executable('user', 'main.c', link_with: shared_library('both', objects: ['table.o', 'use.o']))
EOF
succeeds cuweld meson setup b
succeeds cuweld ninja -C b
runs_kernels b/app
runs_kernels b/user
