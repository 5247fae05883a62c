# shellcheck shell=bash
# For the tests of each way to install cuweld.
# shellcheck source=tests/support/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
# shellcheck source=tests/support/first-example.sh
. "$root/tests/support/first-example.sh"

# Commits the source tree, as it is now, to a new repository. Sets `repository` to its URL and
# `revision` to the commit.
publish_source() {
  need git
  git init -q --bare repository.git
  local git=(git -C "$root" --git-dir="$PWD/repository.git" --work-tree="$root"
    -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false)
  "${git[@]}" add CMakeLists.txt LICENSE pyproject.toml cmake docs include packaging runtime share src
  "${git[@]}" commit -qm 'The source'
  # shellcheck disable=SC2034
  repository=file://$PWD/repository.git revision=$("${git[@]}" rev-parse HEAD)
}

leave_the_build_tree() { PATH=${PATH//"$build/bin:"/}; }
