# The long tests. FUZZ picks targets by name, such as FUZZ="json chrome".
FUZZ_SECONDS ?= 300
FUZZ_OPTIONS = -DCMAKE_C_COMPILER=clang -DTRACEHUB_TESTS=ON \
	-DTRACEHUB_SANITIZE=address,undefined,fuzzer-no-link

.PHONY: fuzz fuzz-quick soak

fuzz-quick: FUZZ_SECONDS = quick
fuzz fuzz-quick:
	@scripts/need build test fuzz
	@$(call build,build-fuzz,$(FUZZ_OPTIONS),fuzzers)
	JOBS=$(JOBS) $(fixed_layout) tests/fuzz/run build-fuzz $(FUZZ_SECONDS) $(FUZZ)

soak:
	@scripts/need build test
	@$(call build,build,-DTRACEHUB_TESTS=ON)
	TRACEHUB_SOAK=1 CK_TIMEOUT_MULTIPLIER=10 ctest --test-dir build --label-regex faults --timeout 7200 --verbose
