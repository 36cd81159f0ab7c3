# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS, and `make fuzz-csv` runs one. What they
# find is left in build/fuzz/found/; once mended, it belongs in tests/fuzz/inputs/, as a file in
# TARGET/ or as a line of TARGET.txt.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_TARGETS := parquet csv json expression schema history import label measures schedule \
	delta_log deletion_vector copy_rows run_file address aws_file listing
FUZZ_SOURCES := $(wildcard tests/fuzz/target*.c)

.PHONY: fuzz $(FUZZ_TARGETS:%=fuzz-%)

build/fuzz/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(LANGUAGE) $(WARNINGS) -MMD -MP $(SANITIZE) -fsanitize=fuzzer-no-link -c $< -o $@

build/fuzz/fuzzer: $(patsubst %.c,build/fuzz/%.o,tests/fuzz/fuzzer.c $(FUZZ_SOURCES) $(LIBRARY_SOURCES))
	$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer $^ $(LIBRARY_LIBS) -o $@

# The keys and rule names that schemas are written in.
build/fuzz/schema.dict: $(wildcard engine/rules/packs/*.json engine/dialects/*.c engine/rules/native/*.c)
	@mkdir -p $(@D)
	grep -ohE '"[a-z_]{3,60}"' $^ | sort -u > $@

fuzz-schema: build/fuzz/schema.dict

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: build/fuzz/fuzzer
	@mkdir -p build/fuzz/corpus/$* build/fuzz/found
	@cat /dev/null $(wildcard tests/fuzz/inputs/$*.txt) | \
		awk '{ file = "build/fuzz/corpus/$*/line" NR; printf "%s", $$0 > file; close(file) }'
	FUZZ_TARGET=$* $< -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=20 \
		-print_final_stats=1 -artifact_prefix=build/fuzz/found/$*- \
		$(addprefix -dict=,$(filter %.dict,$^)) $(FUZZ_FLAGS) \
		build/fuzz/corpus/$* $(wildcard tests/fuzz/inputs/$* tests/data/$*)

fuzz: $(FUZZ_TARGETS:%=fuzz-%)

build/test/everything.a: $(call sanitized,$(FUZZ_SOURCES))

-include $(shell find build/fuzz -name '*.d' 2>/dev/null)
