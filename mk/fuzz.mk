# Each tests/fuzz/NAME_fuzz.c is a libFuzzer target, built with clang under ASan and UBSan. It starts
# from what tests/fuzz/seeds.c writes to seeds/NAME/. A part may add objects and TEST_LIBS to
# $(BUILD)/fuzz/NAME_fuzz.

FUZZERS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 15
FUZZ_FLAGS ?= -seed=1
FUZZ_DIR := $(BUILD)/fuzz

$(FUZZ_DIR)/%_fuzz: $(BUILD)/obj/tests/fuzz/%_fuzz.o $(BUILD)/obj/tests/fuzz/fuzz.o $(CORE_OBJECTS)
	@mkdir -p $(@D)
	@ln -sfnr $(PLUGIN_DIR) $(@D)/plait
	$(LINK) -fsanitize=fuzzer $^ $(TEST_LIBS) $(CORE_LIBS) -o $@

$(FUZZ_DIR)/write-seeds: $(call objects,tests/fuzz/seeds.c tests/support/flat.c)
	@mkdir -p $(@D)
	$(LINK) $^ -o $@

.PHONY: fuzz fuzz-seeds
fuzz-seeds: $(FUZZ_DIR)/write-seeds
	@mkdir -p $(addprefix $(FUZZ_DIR)/seeds/,$(sort $(FUZZERS) manifest model settings))
	cd $(FUZZ_DIR)/seeds && ../write-seeds
	cp config/*.ini $(FUZZ_DIR)/seeds/settings

fuzz-%: $(FUZZ_DIR)/%_fuzz $(PLUGIN_DIR)/reference.so fuzz-seeds
	@mkdir -p $(FUZZ_DIR)/corpus/$*
	cd $(FUZZ_DIR) && ./$*_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=30 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=$*- $(FUZZ_FLAGS) corpus/$* seeds/$*

fuzz: ## Run each fuzzer for FUZZ_SECONDS; FUZZERS=NAME picks some
	$(MAKE) CC=clang BUILD=build/libfuzzer SANITIZE=address,undefined \
		CFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link' $(FUZZERS:%=fuzz-%)
