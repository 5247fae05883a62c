#!/usr/bin/env bash
# cargo and rustc link an archive of -dc objects under cuweld.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need cargo rustc
kernel_archive
mkdir src
printf '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n' >Cargo.toml
cat >src/main.rs <<'EOF'
#[link(name = "kernels", kind = "static")]
extern "C" { fn run_kernels() -> i32; }
fn main() { std::process::exit(unsafe { run_kernels() }) }
EOF
RUSTFLAGS="-L $PWD" succeeds cuweld cargo build --offline --target-dir target
runs_kernels target/debug/app
cuweld rustc -L . src/main.rs -o direct
runs_kernels ./direct
