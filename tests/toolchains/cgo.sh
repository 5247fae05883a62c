#!/usr/bin/env bash
# cgo links an archive of -dc objects under cuweld.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need go
kernel_archive
mkdir app
cat >app/main.go <<'EOF'
package main

// #cgo LDFLAGS: -L${SRCDIR}/.. -lkernels
// #include <stdlib.h>
// int run_kernels(void);
import "C"

func main() { C.exit(C.run_kernels()) }
EOF
(cd app && GOCACHE=$CUWELD_TOOLS/go-cache GOFLAGS=-buildvcs=false cuweld go build -o ../program main.go)
runs_kernels ./program
