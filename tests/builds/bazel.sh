#!/usr/bin/env bash
# Bazel's links are reached from the command line, or through the rule.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
home=$CUWELD_TOOLS/bazel-7
[ -x "$home/bin/bazel-real" ] || skip "no Bazel"
need nvcc
export JAVA_HOME=$home/lib/jvm
bazel=("$home/bin/bazel-real" --output_user_root "$home/share/bazel" --output_base="$work/base"
  --max_idle_secs=20 --nohome_rc --host_jvm_args=-XX:TieredStopAtLevel=1)

# Bazel runs with no network here, so the repositories that it would fetch are replaced by empty ones.
mkdir -p project rules_cc/cc rules_java_builtin/{java,toolchains}
touch {project,rules_cc,rules_java_builtin}/WORKSPACE rules_cc/cc/BUILD rules_java_builtin/{java,toolchains}/BUILD
printf '%s = native.%s\n' cc_library{,} cc_toolchain{,} cc_toolchain_suite{,} >rules_cc/cc/defs.bzl
printf 'def rules_java_%s(): pass\n' dependencies toolchains >rules_java_builtin/java/repositories.bzl
echo 'def local_java_repository(**_): pass' >rules_java_builtin/toolchains/local_java_repository.bzl
echo 'JDK_BUILD_TEMPLATE = ""' >rules_java_builtin/toolchains/jdk_build_file.bzl
cd project
kernel_sources
printf 'common %s\n' --noenable_bzlmod --repository_disable_download \
  --override_repository={rules_cc="$work"/rules_cc,rules_java_builtin="$work"/rules_java_builtin} >.bazelrc
mkdir tools
cp "$build/bin/cuweld" "$build/share/cuweld/cuweld.bzl" tools
cat >BUILD <<'END'
load(":tools/cuweld.bzl", "cuweld_link")
[genrule(name = name, srcs = [name + ".cu"], outs = [name + ".o"],
         cmd = "nvcc -gencode arch=compute_90,code=sm_90 -dc -Xcompiler -fPIC $< -o $@")
 for name in ["table", "use"]]
cc_binary(name = "app", srcs = ["main.c", "table.o", "use.o"])
cuweld_link(name = "weld", program = "tools/cuweld", options = ["-v"])
cc_binary(name = "declared", srcs = ["main.c", "table.o", "use.o"], deps = [":weld"])
END

succeeds cuweld -O -v "${bazel[@]}" build :app
says 'image for sm_90, ptx'
runs_kernels bazel-bin/app

fails "${bazel[@]}" build :app
says __cudaRegisterLinkedBinary
succeeds "${bazel[@]}" build :declared
says 'image for sm_90, plain'
runs_kernels bazel-bin/declared
succeeds "${bazel[@]}" build :declared
says_not 'image for'
echo >>tools/cuweld
succeeds "${bazel[@]}" build :declared
says 'image for'
"${bazel[@]}" shutdown
chmod -R u+w "$work"
