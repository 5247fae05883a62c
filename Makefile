# Short ways in. The build itself is CMake's.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
export CUWELD_BUILD = $(abspath $(BUILD))
MAKEFLAGS += --no-print-directory

.PHONY: all build demo check test test-sanitized test-gpu carry lint bench bench-gpu clean

all:
	scripts/setup build
	$(MAKE) build

build:
	cmake -S . -B $(BUILD) -DCUWELD_BUILD_TESTS=ON -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF $(CMAKE_FLAGS) --log-level=WARNING
	MAKEFLAGS=-s cmake --build $(BUILD) --parallel $(JOBS)

demo: all
	scripts/demo

# The quick linters and the core tests, on an unoptimised build of their own, with one toolkit.
check:
	scripts/setup check
	scripts/lint --quick
	$(MAKE) build BUILD=$(BUILD)-check CMAKE_FLAGS="$(CMAKE_FLAGS) -DCMAKE_BUILD_TYPE=None -DCUWELD_WERROR=ON"
	CUWELD_BUILD=$(CUWELD_BUILD)-check tests/run $(or $(TESTS),--core)

test:
	scripts/setup test
	$(MAKE) build
	tests/run $(TESTS)

# Left out are the tests that build a cuweld of their own, those whose time goes to other tools, and two that
# preload a library ahead of AddressSanitizer's.
UNSANITIZED = ^(install|docs|toolchains|aarch64)/|harm/(random|no-cuda)|bazel|ccache|keeps-its-ptx|newest-cufft|same-machine-code|agree-with-cuobjdump|printed-ptx|every-option-of
UNSANITIZED := $(UNSANITIZED)|gemm-and-cholesky|members-match|passes-sound-programs|packaging-tools|layouts-mix|lto-only-code|no-larger-than|tutorial
UNSANITIZED := $(UNSANITIZED)|odd-environments|other-programs-do-not-notice
test-sanitized:
	CUWELD_SKIP_TESTS='$(UNSANITIZED)' $(MAKE) test BUILD=$(BUILD)-sanitized \
	  CMAKE_FLAGS="$(CMAKE_FLAGS) -DCUWELD_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug"

# A tree from `make carry` holds a finished build, and needs none of the packages that made it.
test-gpu:
	[ -d tools ] || { scripts/setup build && $(MAKE) build; }
	tests/run-gpu $(TESTS)

carry:
	scripts/setup test
	$(MAKE) build
	rm -rf $(BUILD)/carried
	scripts/carry $(BUILD)/carried

lint:
	scripts/setup test
	scripts/lint

bench:
	scripts/setup bench
	$(MAKE) build
	bench/run $(BENCHMARKS)

bench-gpu:
	scripts/setup build
	$(MAKE) build
	bench/run gpu gpu_load gpu_tune relink

clean:
	rm -rf $(BUILD)
