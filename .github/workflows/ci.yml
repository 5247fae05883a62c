name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    # scripts/setup names Debian 12's packages. The image also has micromamba, for the further toolkits.
    container:
      image: mambaorg/micromamba:1.5.8-bookworm-slim
      options: --user root --init --cap-add SYS_PTRACE
    timeout-minutes: 45
    steps:
      - name: Install git
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The tests build an earlier release from the history
      - name: Lint and test
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          .ci/run
