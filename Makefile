# A thin front for CMake. Each target installs the packages that it lacks: see scripts/need.
TRACES ?=
WERROR ?= OFF
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

# $(call build,FOLDER,CMAKE OPTIONS,TARGET)
configure = cmake -S . -B $(1) --log-level=WARNING -DTRACEHUB_WERROR=$(WERROR) $(2) >/dev/null
build = $(call configure,$(1),$(2)) && cmake --build $(1) -j $(JOBS) --target $(or $(3),all) -- -s
ctest = ctest --test-dir $(1) -j $(JOBS) --output-on-failure
# Older sanitizer runtimes crash at random where the kernel randomises 32 bits of an address.
fixed_layout = $(shell setarch -R true 2>/dev/null && echo setarch -R)

.PHONY: all run test test-address test-thread lint format bench clean

all:
	@scripts/need build
	@$(call build,build,,tracehub)

run: all
	build/tracehub serve $(or $(TRACES),--demo)

test:
	@scripts/need build test node browser
	@$(call build,build,-DTRACEHUB_TESTS=ON)
	@test -n "$$TRACEHUB_CORPUS" || echo "Tests on real traces are skipped: TRACEHUB_CORPUS is not set"
	$(call ctest,build)
	npm test

test-address: SANITIZE = address,undefined
test-thread: SANITIZE = thread
test-address test-thread: test-%:
	@scripts/need build test
	@$(call build,build-$*,-DTRACEHUB_TESTS=ON -DTRACEHUB_SANITIZE=$(SANITIZE))
	$(fixed_layout) $(call ctest,build-$*) --label-exclude deploy

lint:
	@scripts/need build test node lint
	@$(call configure,build,-DTRACEHUB_TESTS=ON)
	scripts/lint build

format:
	@scripts/need lint
	git ls-files -z '*.c' '*.h' | xargs -0 clang-format -i

bench:
	@scripts/need build test node browser bench
	@$(call build,build,-DTRACEHUB_TESTS=ON,tracehub benchmarks)
	python3 -B tests/bench/bench.py $(PARTS)

clean:
	rm -rf build build-*

include docker/targets.mk tests/targets.mk
