#!/usr/bin/env bash
# NVRTC kills a Fortran program that traps, unless --guard-fpe is given. Its own traps still fire.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need gfortran
use_toolkit_with libnvrtc.so
cat >compile.c <<'EOF'
int nvrtcCreateProgram(void **, const char *, const char *, int, void *, void *);
int nvrtcCompileProgram(void *, int, const char **);
int compile(void) {
  void *program;
  const char *option = "-arch=sm_90", *source = "__global__ void k(float *x) { *x = sqrtf(-1) + x[1] * 1e38f * 1e38f; }";
  return nvrtcCreateProgram(&program, source, "k.cu", 0, 0, 0) || nvrtcCompileProgram(program, 1, &option);
}
EOF
cat >main.f90 <<'EOF'
interface
  integer function compile() bind(c)
  end function
end interface
print '(a, i0)', 'status ', compile()
flush (6)
print *, 1.0 / command_argument_count()
end
EOF
gcc -c compile.c
line=(gfortran '-ffpe-trap=invalid,zero,overflow' -fno-backtrace main.f90 compile.o -L"$(cuda_lib)" -lnvrtc)
LD_LIBRARY_PATH=$(cuda_lib)
export LD_LIBRARY_PATH
dies_of_sigfpe() { local status=0; "$@" >out 2>&1 || status=$?; same $status 136; }

cuweld "${line[@]}" -o plain
dies_of_sigfpe ./plain 1
says_not status

cuweld --guard-fpe "${line[@]}" -o guarded
succeeds ./guarded 1
says 'status 0'
dies_of_sigfpe ./guarded
says 'status 0'
